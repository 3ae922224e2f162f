format: regions
version: 1
regions:
  # A stiff cuff that turns with the forearm.
  - frame: l_wrist
    sphere: {center: [-0.03, 0, 0], radius: 0.045}
    fade: 0.02
    weights: {l_forearm: 1}
  # Shares need not sum to one.
  - of: l_toes
    weights: {l_ankle: 0.3, l_toes: 0.3}
  - frame: head
    box: {min: [-0.2, -0.2, 0.1], max: [0.2, 0.2, 0.3]}
    weights: {neck: 1}
