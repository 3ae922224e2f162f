format: glove_calibration
version: 1
hands:
  l:
    l_thumb_spread: [0.2618, 1.0472]
    l_thumb_cmc: [-0.01745, -0.06981]
    l_thumb_mcp: [0.13963, 0.55851]
    l_thumb_ip: [0.19199, 0.76794]
    l_index_spread: [0.0, 0.0]
    l_index_mcp: [0.29671, 1.18682]
    l_index_pip: [0.34907, 1.39626]
    l_index_dip: [0.22689, 0.90757]
    l_middle_spread: [0.0, 0.0]
    l_middle_mcp: [0.29671, 1.18682]
    l_middle_pip: [0.34907, 1.39626]
    l_middle_dip: [0.22689, 0.90757]
    l_ring_spread: [0.0, 0.0]
    l_ring_mcp: [0.29671, 1.18682]
    l_ring_pip: [0.34907, 1.39626]
    l_ring_dip: [0.22689, 0.90757]
    l_little_spread: [0.0, 0.0]
    l_little_mcp: [0.29671, 1.18682]
    l_little_pip: [0.34907, 1.39626]
    l_little_dip: [0.22689, 0.90757]
