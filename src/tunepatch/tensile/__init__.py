"""Tensile logic files, as rocBLAS, hipBLASLt and hipSPARSELt ship them."""
