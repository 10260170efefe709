description: A simulated observer without a window, in real time
display: none
tracker: {kind: simulated}
