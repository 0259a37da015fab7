package input

import (
	"testing"

	"bungyo/internal/secret"
	"bungyo/internal/testkit/testrepo"
)

func TestStoredRelayedWordsAttachNoImageInALaterRun(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"shot.png": "no picture"})
	a := Attacher{Root: dir.Dir, Withheld: new(secret.Paths)}
	for _, relayed := range []bool{false, true} {
		_, notices := a.Attach(t.Context(), Input{Text: dir.Path("shot.png"), Relayed: relayed}, 1000)
		if looked := len(notices) > 0; looked == relayed {
			t.Errorf("relayed is %t, and the notices are %v", relayed, notices)
		}
	}
}
