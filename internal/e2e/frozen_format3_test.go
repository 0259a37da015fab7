package e2e

import (
	"testing"

	"bungyo/internal/fakellm"
)

func TestFrozenUndoIsRedone(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 1, "undone", func(t *testing.T, archive string) {
		w, _ := thaw(t, archive, fakellm.Cast{})
		w.bungyo("redo").exits(0)
		w.holds("greeting.txt", "hello\n")
	})
}

func TestFrozenCommandInTheCheckoutIsUndoneAndRedone(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 3, "outside-edited", func(t *testing.T, archive string) {
		w, frozen := thaw(t, archive, fakellm.Cast{})
		w.costsAsFrozen(frozen)
		left := w.Files()
		contains(t, "the report", w.bungyo("undo").exits(0).stdout, "Undid `sh do.sh`")
		w.hasFiles("after the undo", changed(left, map[string]string{"a.txt": "mine\n", "made.txt": removed}))
		w.bungyo("redo").exits(0)
		w.hasFiles("after the redo", left)
	})
}

func TestFrozenCommitOnABranchIsUndoneAndRedone(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 3, "branch-landed", func(t *testing.T, archive string) {
		w, frozen := thaw(t, archive, fakellm.Cast{})
		w.costsAsFrozen(frozen)
		w.bungyo("undo").exits(0)
		w.branchHas("fix/hello")
		w.bungyo("redo").exits(0)
		w.branchHas("fix/hello", helloSubject)
		w.branchOnlyGreets()
		w.clean()
	})
}

func TestFrozenSessionOnABranchStillLandsThere(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 3, "branch-review", func(t *testing.T, archive string) {
		cast := fakellm.Cast{Orchestrator: fakellm.Sequence(accept("d1")), Committer: fakellm.Sequence(fakellm.Say(helloSubject))}
		w, frozen := thaw(t, archive, cast)
		w.billAddsUp(frozen, w.bungyo("resume", "--json").exits(0))
		w.branchHas("fix/hello", helloSubject)
		w.branchOnlyGreets()
		w.clean()
	})
}
