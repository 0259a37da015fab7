package abspath

import (
	"strings"

	"bungyo/internal/base/ascii"
)

// Relocate rewrites the paths in text that are the directory from, or lie below it.
func Relocate(text, from, to string) string {
	if from == to {
		return text
	}
	var out strings.Builder
	for done := 0; ; {
		offset := strings.Index(text[done:], from)
		if offset < 0 {
			return out.String() + text[done:]
		}
		start, end := done+offset, done+offset+len(from)
		continuesName := start > 0 && isInName(text[start-1])
		nameContinues := end < len(text) && isInName(text[end])
		if continuesName || nameContinues {
			out.WriteString(text[done:end])
		} else {
			out.WriteString(text[done:start] + to)
		}
		done = end
	}
}

// isInName reports whether a byte is usual in a file's name.
func isInName(b byte) bool { return ascii.InWord(b) || b == '.' || b == '-' }
