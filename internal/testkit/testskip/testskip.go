// Package testskip keeps a test of the sandbox from being skipped where the sandbox must be tested.
package testskip

import (
	"fmt"
	"os"
	"runtime"
	"testing"
)

// Required is the variable that .ci/run sets.
const Required = "REQUIRE_SANDBOX_TESTS"

// Sandbox ends a test of the sandbox that this machine cannot run. It skips it, or fails it if [Required] is set.
func Sandbox(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv(Required) != "" {
		t.Fatalf("%s is set, and this test cannot run: %s", Required, fmt.Sprintf(format, args...))
	}
	t.Skipf(format, args...)
}

// Tier is [Sandbox] for a tier that does not work here. The tier of another system is only skipped.
func Tier(t testing.TB, tier, why string) {
	t.Helper()
	isForLinux := tier != "seatbelt"
	if isForLinux != (runtime.GOOS == "linux") {
		t.Skipf("%s has no %s sandbox", runtime.GOOS, tier)
	}
	Sandbox(t, "this machine has no %s sandbox. %s", tier, why)
}
