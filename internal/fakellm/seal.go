package fakellm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// A thought is hidden reasoning. Sealed, it is a thinking signature or encrypted
// content, and carries all that is needed to check it: any server can, even
// after a restart.
type thought struct {
	id     string
	tokens int
	// binding is what the thought is tied to, and previous the thought before it.
	binding, previous string
}

// noteMark comes, in a thought's id, before the fingerprint of the note that it was shown with.
const noteMark = "+"

// shownWith reports whether the thought came with this text. Most come with none.
func (t thought) shownWith(text string) bool {
	_, note, _ := strings.Cut(t.id, noteMark)
	return cmp.Or(note, fingerprint("")) == fingerprint(text)
}

func (t thought) seal() string {
	body := fmt.Sprintf("%s.%d.%s.%s", t.id, t.tokens, t.binding, t.previous)
	return body + "." + fingerprint(body)
}

func unseal(sealed string) (t thought, intact bool) {
	fields := strings.Split(sealed, ".")
	if len(fields) != 5 {
		return t, false
	}
	tokens, _ := strconv.Atoi(fields[1]) // an invalid number gives a different seal, so it is rejected below
	t = thought{fields[0], tokens, fields[2], fields[3]}
	return t, t.seal() == sealed
}

func fingerprint(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
