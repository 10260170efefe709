description: The mouse is the eye, in a window
display: window
tracker: {kind: mouse}
