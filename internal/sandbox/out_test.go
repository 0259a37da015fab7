package sandbox

import (
	"path/filepath"
	"testing"

	"bungyo/internal/base/disk"
)

func TestCommandsKeepFilesInTheOutDirectory(t *testing.T) {
	each(t, append(everyTier[:1:1], confinedModes...), func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.passes(`echo first > "$BUNGYO_OUT/note"`)
		r.prints(`cat "$BUNGYO_OUT/note"; git status --porcelain`, "first")

		r.view.Out = filepath.Join(t.TempDir(), "chosen")
		r.passes(`test ! -e "$BUNGYO_OUT/note" && echo second > "$BUNGYO_OUT/note"`)
		if !disk.Exists(r.view.Out, "note") {
			t.Error("the chosen directory lacks the file")
		}
		if m.tier != None {
			r.run(Command{Line: `touch "$BUNGYO_OUT/../beside"`})
			if disk.Exists(r.view.Out, "../beside") {
				t.Error("a command wrote beside the directory")
			}
		}
	})
}
