"""`incubate-view`: a state that needs no window, and the pygame drawing and events around it."""
