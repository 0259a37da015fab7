package sandbox_test

import (
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
)

// The tests run commands as bungyo does, furnished. They lie inside package sandbox, which cannot import furnish.
func init() {
	sandbox.NewFurnisher = furnish.New
	sandbox.Reset = furnish.Reset
}
