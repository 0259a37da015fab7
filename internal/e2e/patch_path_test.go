package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/fakellm"
)

func TestAPatchMayNameFilesByThePathThatCommandsShow(t *testing.T) {
	t.Parallel()
	inEachTier(t, nil, func(t *testing.T, tier string) {
		files := greeter()
		files["old.txt"] = "moves\n"
		w := newWorld(t, files, fakellm.Cast{
			Orchestrator: fakellm.Script(implement(briefFor("sh check.sh", "*.txt")), accept("d1")),
			Implementer: func(r *fakellm.Request) fakellm.Turn {
				if r.Turns != 1 {
					return map[bool]fakellm.Turn{true: shell(`echo "<$PWD>"`), false: done}[r.Turns == 0]
				}
				_, dir, _ := strings.Cut(r.Newest, "</")
				dir, _, _ = strings.Cut("/"+dir, ">")
				return together(
					replace(dir+"/greeting.txt", "goodbye", "hello"),
					fakellm.Patch("*** Begin Patch\n*** Update File: "+dir+"/old.txt\n*** Move to: "+dir+"/new.txt\n*** End Patch\n"),
					create(dir+"/../outside.txt", "no"),
				)
			},
		})
		w.run(tier).exits(0)
		w.holds("greeting.txt", "hello\n")
		w.holds("new.txt", "moves\n")
		contains(t, "the third patch", w.requests(implementer)[2].Seen, "is an absolute path")
	})
}
