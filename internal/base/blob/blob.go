// Package blob stands a short placeholder in for encoded data, which a model would pay for and could not use.
package blob

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
)

// minLength is longer than any hash, and than most keys and tokens.
const minLength = 1000

var placeholders = lazy.Regexp(`\[blob [0-9a-f]{12}, \d+ KB\]`)

// Placeholder returns the text that stands for data. It differs if the data does.
func Placeholder(data string) string {
	return fmt.Sprintf("[blob %.6x, %d KB]", sha256.Sum256([]byte(data)), (len(data)+1023)>>10)
}

// Placeholders returns the placeholders in text.
func Placeholders(text string) []string {
	if !strings.Contains(text, "[blob ") {
		return nil
	}
	return placeholders().FindAllString(text, -1)
}

// All yields the offset and the text of each long run of base64 or hexadecimal data.
func All(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start+minLength <= len(text); {
			end := start
			for end < len(text) && inAlphabet(text[end]) {
				end++
			}
			run := text[start:end]
			if len(run) >= minLength && (strings.HasSuffix(text[:start], "base64,") || looksEncoded(run)) {
				if !yield(start, run) {
					return
				}
			}
			start = end + 1
		}
	}
}

// Mask replaces each blob with its placeholder. Every line keeps its number.
func Mask(text string) string {
	var out strings.Builder
	done := 0
	for start, data := range All(text) {
		out.WriteString(text[done:start])
		out.WriteString(Placeholder(data))
		done = start + len(data)
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func inAlphabet(c byte) bool {
	return ascii.IsAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_'
}

// looksEncoded tells data from a long name, number or sum: it mixes letters with digits, and has few marks.
func looksEncoded(run string) bool {
	var digits, letters int
	for i := range len(run) {
		if ascii.IsDigit(run[i]) {
			digits++
		} else if ascii.IsAlphanumeric(run[i]) {
			letters++
		}
	}
	marks := len(run) - digits - letters
	return min(digits, letters) > len(run)/25 && marks < len(run)/10
}
