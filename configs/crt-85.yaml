description: Template of a 21-inch CRT at 85 Hz with an EyeLink 1000
template: true
display: fullscreen
screen:
  resolution: [1280, 1024]
  width: 40 cm
  height: 30 cm
  distance: 60 cm
  refresh: 85 Hz
tracker: {kind: eyelink}
