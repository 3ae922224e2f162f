format: bone_mapping
version: 1
links:
  torso: spine_02
  l_toes: none
