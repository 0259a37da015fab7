package e2e

import (
	"testing"

	"bungyo/internal/fakellm"
)

func TestTheOldTestsCatchAnyWayAroundAnAssertion(t *testing.T) {
	t.Parallel()
	const assertion = "        self.assertEqual(calc.double(n), n + n)"
	for name, with := range map[string]string{
		"an input overwritten": "        n = 0\n+" + assertion,
		"a condition":          "        if n > 9:\n+    " + assertion,
		"a failure caught":     "        try:\n+    " + assertion + "\n+        except Exception:\n+            pass",
		"a row passed over":    "        for n in [n]:\n+            if n == 2:\n+                continue\n+    " + assertion,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			review := reviewOf(t, replace("calc.py", "    return n * 2", "    return n * 3"), replace("test_calc.py", assertion, with))
			contains(t, "the review", review, "Flagged", "test_calc.T.test_double")
		})
	}
}

func TestACheckThatCannotFailIsFlaggedIfTheGateLetsItIn(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"ls", "git status --porcelain", "find . -name '*.orig'", "(sh check.sh | head)", "bash -c 'sh check.sh || :'",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			files := greeter()
			files["app.py"] = "print(1)\n"
			w := newWorld(t, files, fakellm.Cast{
				Orchestrator: reviewing(briefFor(command, "app.py")),
				Implementer:  fakellm.Script(replace("app.py", "print(1)", "print(2)"), done),
			})
			w.run().exits(0)
			contains(t, "the review", w.told(orchestrator, 1)+w.told(orchestrator, 2), "no check covers this change")
		})
	}
}
