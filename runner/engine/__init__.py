"""The trial engine: samples, inputs and refresh times go in; scenes and results come out. It reads no clock."""
