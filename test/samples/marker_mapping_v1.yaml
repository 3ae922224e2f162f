format: marker_mapping
version: 1
markers:
  M1: r_asis
  M2: l_asis
  M3: sacrum
  Top.Head: ignore
