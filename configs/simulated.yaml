description: A simulated observer in a window, in real time
display: window
tracker: {kind: simulated}
