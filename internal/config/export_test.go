package config

// The lists of models, for the test that compares them with those of packages that import this one.
var WellKnown, Pairs, StepUp = wellKnown, pairs, stepUp
