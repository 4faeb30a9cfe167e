1 diff rocblas/Logic/archive/vega20_Cijk_Ailk_Bjlk_DB.yaml rocblas/Logic/asm_full/vega20/vega20_Cijk_Ailk_Bjlk_DB.yaml --format json
