"""Who a model knows: screening faces, enrolling, forgetting and importing."""
