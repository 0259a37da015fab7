package tui

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/rivo/uniseg"
)

const (
	// pairingReach is how many added lines are tried as the new form of a removed one.
	pairingReach = 6
	// maxCompared is the longest line whose words are marked, in bytes. A minified file would hold up the screen.
	maxCompared = 1000
)

// markChanges pairs removed lines with the added lines that resemble them, and marks the words in which partners differ.
func (t theme) markChanges(lines []diffLine) {
	next := 0 // the first line that is not a removed one, and comes after every partner so far
	for i, line := range lines {
		if line.mark != removed {
			continue
		}
		for next = max(next, i); next < len(lines) && lines[next].mark == removed; {
			next++
		}
		for j := next; j < min(len(lines), next+pairingReach) && lines[j].mark == added; j++ {
			if t.markIfAlike(line, lines[j]) {
				next = j + 1
				break
			}
		}
	}
}

// markIfAlike marks the words in which two lines differ, unless those are more than half of their text.
func (t theme) markIfAlike(was, now diffLine) bool {
	if max(len(was.text), len(now.text)) > maxCompared {
		return false
	}
	a, b := splitWords(was.text), splitWords(now.text)
	edits := lcs.DiffLines(a, b)
	changed := 0
	for _, e := range edits {
		changed += solidLength(a[e.Start:e.End]) + solidLength(b[e.ReplStart:e.ReplEnd])
	}
	if 2*changed > solidLength(a)+solidLength(b) {
		return false
	}
	offset := func(words []string, i int) int { return len(strings.Join(words[:i], "")) }
	for i, e := range edits {
		if onlyASpaceApart := i > 0 && edits[i-1].End == e.Start-1 && a[e.Start-1] == " "; onlyASpaceApart {
			e.Start--
			e.ReplStart--
		}
		addStyle(was.styles[offset(a, e.Start):offset(a, e.End)], t[removed].words)
		addStyle(now.styles[offset(b, e.ReplStart):offset(b, e.ReplEnd)], t[added].words)
	}
	return true
}

func solidLength(words []string) int {
	return len(strings.ReplaceAll(strings.Join(words, ""), " ", ""))
}

// splitWords cuts a line into names, numbers and single other characters.
func splitWords(line string) (words []string) {
	for line != "" {
		word := line[:max(1, wordLength(line))]
		if line[0] >= utf8.RuneSelf {
			word, _, _, _ = uniseg.FirstGraphemeClusterInString(line, -1)
		}
		words, line = append(words, word), line[len(word):]
	}
	return words
}
