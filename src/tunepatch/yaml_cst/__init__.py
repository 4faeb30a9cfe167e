"""YAML as nodes that know their bytes, and the splices that change them."""
