package delegation

import "fmt"

// Why a write is not part of a change. Both models and the user read these.
const (
	whyOutOfScope = "outside writes"
	whyIgnored    = "ignored by git"
	whySecret     = "a secret file"
	whyRewritten  = "the checks rewrite it on every run"
)

func (d drop) String() string {
	if d.From != "" {
		return fmt.Sprintf("the move of %s to %s (%s)", d.From, d.Path, d.Why)
	}
	return fmt.Sprintf("%s (%s)", d.Path, d.Why)
}

func describeDrops(drops []drop) string {
	items := make([]string, len(drops))
	for i, one := range drops {
		items[i] = one.String()
	}
	return list(items)
}

// To the implementer.

const rewrittenByChecksNote = "The checks passed, but they rewrote files, with this result: "

func droppedNote(drops []drop) string {
	if len(drops) == 0 {
		return ""
	}
	return "\n\nThese changes were dropped first, because the brief does not let you make them: " + describeDrops(drops)
}

func cannotLandNote(drops []drop) string {
	if len(drops) == 0 {
		return ""
	}
	return "\n[This cannot land: " + describeDrops(drops) + ". If you moved a file there, move it back. If the brief needs any of this, ask.]"
}

// To the orchestrator.

func droppedRemark(drops []drop) string {
	return "These writes were dropped: " + describeDrops(drops)
}

func dropFlag(one drop) string {
	return one.String() + ": dropped; confirm only if the change is whole, and loses nothing, without it"
}

func deletionFlag(deleted []string, drops []drop) string {
	return fmt.Sprintf("%s: deleted, while %s was dropped; confirm only if it is to be deleted, not moved",
		list(deleted), describeDrops(drops))
}
