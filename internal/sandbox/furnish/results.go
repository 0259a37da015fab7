package furnish

import (
	"crypto/rand"
	"strings"
)

// Some tools skip a test whose known inputs are unchanged, and print its last result. They miss inputs such as
// a program that the test builds and runs, so this file turns that off. Caches of builds stay.

// freshResultFiles are settings, by path below the home directory.
var freshResultFiles = map[string]string{
	".bazelrc": "test --nocache_test_results\n",
	".gradle/init.d/bungyo-run-tests.gradle": "allprojects { tasks.withType(Test).configureEach " +
		"{ outputs.upToDateWhen { false }; outputs.cacheIf { false } } }\n",
}

// freshResultVariables make one command's tests really run. godebug is what GODEBUG holds so far. Go keys each result
// by it, and ignores a name that it does not know. A flag in GOFLAGS would be lost in many a Makefile.
func freshResultVariables(godebug string) []string {
	return []string{"GODEBUG=bungyorun=" + rand.Text()[:10] + "," + godebug, "TURBO_FORCE=true", "NX_SKIP_NX_CACHE=true"}
}

// WithFreshResults returns a shell line that sets those variables itself, for a check that runs outside the sandbox.
func WithFreshResults(line string) string {
	return "export " + strings.Join(freshResultVariables(`"$GODEBUG"`), " ") + "; " + line
}
