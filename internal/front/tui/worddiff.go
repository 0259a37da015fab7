package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const (
	// pairingReach is how many added lines are tried as the new form of a removed one.
	pairingReach = 6
	// maxWords limits the lines that are compared, because that takes the square of their length.
	maxWords = 150
)

// A span is a range of a line's bytes.
type span struct{ from, to int }

// changedWords pairs removed lines with the added lines that resemble them, and returns where each line differs from its partner.
func changedWords(lines []diffLine) [][]span {
	spans := make([][]span, len(lines))
	next := 0 // the first line that is not a removed one, and comes after every partner so far
	for i, line := range lines {
		if line.mark != removed {
			continue
		}
		for next = max(next, i); next < len(lines) && lines[next].mark == removed; {
			next++
		}
		old := splitWords(line.text)
		for j := next; j < min(len(lines), next+pairingReach) && lines[j].mark == added; j++ {
			if was, now, alike := compareWords(old, splitWords(lines[j].text)); alike {
				spans[i] = was
				spans[j] = now
				next = j + 1
				break
			}
		}
	}
	return spans
}

// splitWords cuts a line into names, numbers and single other characters.
func splitWords(line string) []string {
	words := make([]string, 0, min(len(line), maxWords))
	for line != "" && len(words) <= maxWords {
		word := line[:max(1, wordLength(line))]
		if line[0] >= utf8.RuneSelf {
			word, _, _, _ = uniseg.FirstGraphemeClusterInString(line, -1)
		}
		words, line = append(words, word), line[len(word):]
	}
	return words
}

// compareWords returns what is not in the longest common subsequence of two lines. They are alike if that holds half of their text.
func compareWords(a, b []string) (inA, inB []span, alike bool) {
	if max(len(a), len(b)) > maxWords {
		return nil, nil, false
	}
	// common[i*stride+j] is the number of bytes that a[i:] and b[j:] share.
	stride := len(b) + 1
	common := make([]int32, (len(a)+1)*stride)
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			at := i*stride + j
			common[at] = max(common[at+stride], common[at+1])
			if a[i] == b[j] {
				common[at] = common[at+stride+1] + int32(len(a[i]))
			}
		}
	}
	var left, right wordCursor
	for i, j := 0, 0; i < len(a) || j < len(b); {
		both := i < len(a) && j < len(b)
		switch {
		case both && a[i] == b[j]:
			left.keep(a[i])
			right.keep(b[j])
			i, j = i+1, j+1
		case j == len(b), both && common[(i+1)*stride+j] >= common[i*stride+j+1]:
			left.change(a[i])
			i++
		default:
			right.change(b[j])
			j++
		}
	}
	return left.spans, right.spans, left.same+right.same >= left.different+right.different
}

// A wordCursor walks along a line, and collects the words that changed.
type wordCursor struct {
	at              int
	spans           []span
	same, different int  // in bytes, without the spaces
	open            bool // only spaces have come since the last span
}

func (c *wordCursor) keep(word string) {
	c.at += len(word)
	c.same += len(strings.TrimSpace(word))
	c.open = c.open && word == " "
}

func (c *wordCursor) change(word string) {
	if !c.open {
		c.spans = append(c.spans, span{from: c.at})
		c.open = true
	}
	c.at += len(word)
	c.different += len(strings.TrimSpace(word))
	c.spans[len(c.spans)-1].to = c.at
}
