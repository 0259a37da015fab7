package patch

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"bungyo/internal/repo/charset"
)

const bom = "\ufeff"

// A line holds a file's own bytes. In a document every line has an ending.
type line struct{ text, end string }

// A document is a text file split into lines. encode returns exactly the original bytes.
type document struct {
	bom          bool
	lines        []line
	unterminated bool // the last line's ending is not in the file
	undeclared   bool // it is not UTF-8, and no encoding is declared for it
}

func split(content string) *document {
	d := &document{undeclared: !utf8.ValidString(content)}
	// If a tool has doubled the byte order mark, both stay in the first line, and join adds no third.
	if !strings.HasPrefix(content, bom+bom) {
		content, d.bom = strings.CutPrefix(content, bom)
	}
	d.lines = make([]line, 0, strings.Count(content, "\n")+1)
	end := "\n"
	for raw := range strings.Lines(content) {
		body, ended := strings.CutSuffix(raw, "\n")
		if ended {
			body = strings.TrimSuffix(body, "\r")
			end = raw[len(body):]
		}
		d.lines = append(d.lines, line{body, end})
		d.unterminated = !ended
	}
	return d
}

func (d *document) encode() string { return d.join(d.bom, func(l line) string { return l.end }) }

// plain returns the text as a model reads it, with LF endings and no byte order mark.
func (d *document) plain() string { return d.join(false, func(line) string { return "\n" }) }

func (d *document) join(withBOM bool, end func(line) string) string {
	var b strings.Builder
	if withBOM && (len(d.lines) == 0 || !strings.HasPrefix(d.lines[0].text, bom)) {
		b.WriteString(bom)
	}
	for i, l := range d.lines {
		b.WriteString(l.text)
		if i < len(d.lines)-1 || !d.unterminated {
			b.WriteString(end(l))
		}
	}
	return b.String()
}

// checkEditable refuses a file that is not text, and an edit whose texts would give it a second encoding.
func (d *document) checkEditable(content string, texts []*string) error {
	isNotText := func(s *string) bool { return !utf8.ValidString(*s) || strings.Contains(*s, "\x00") }
	isBeyondASCII := func(s *string) bool { return utf8.RuneCountInString(*s) < len(*s) }
	switch {
	case slices.ContainsFunc(texts, isNotText):
		return errors.New("the edit is not UTF-8 text; write other bytes as escapes, or with a command")
	case strings.Contains(content, "\x1b$B"):
		return errors.New("is in ISO-2022-JP, which is not declared for it; change it with a command that keeps its encoding, or ask")
	case strings.Contains(content, "\x00"):
		return errors.New("is a binary file, which cannot be edited here; change it with a command, or ask")
	case d.undeclared && slices.ContainsFunc(texts, isBeyondASCII):
		return errors.New("is not UTF-8, so an edit may quote and add only ASCII text; " +
			"use escapes, or ask that the user " + charset.Advice("PATH"))
	}
	return nil
}

// endNear returns the ending for a new line that goes in before line i.
func (d *document) endNear(i int) string {
	if len(d.lines) == 0 {
		return "\n"
	}
	return d.lines[max(0, min(i, len(d.lines))-1)].end
}

// setLines replaces the lines. Those that were there before keep their endings,
// which matters in a file that mixes them.
func (d *document) setLines(lines []line) {
	old, head, tail := d.lines, 0, 0
	for ; head < min(len(old), len(lines)) && old[head].text == lines[head].text; head++ {
		lines[head].end = old[head].end
	}
	for ; head+tail < min(len(old), len(lines)) && old[len(old)-1-tail].text == lines[len(lines)-1-tail].text; tail++ {
		lines[len(lines)-1-tail].end = old[len(old)-1-tail].end
	}
	places := map[string][]int{}
	for i := head; i < len(old)-tail; i++ {
		places[old[i].text] = append(places[old[i].text], i)
	}
	next := head // the old line after the last one recognised
	for i := head; i < len(lines)-tail; i++ {
		candidates := places[lines[i].text]
		if len(candidates) == 0 {
			lines[i].end = d.endNear(min(next+1, len(old)-tail))
			continue
		}
		k, _ := slices.BinarySearch(candidates, next)
		at := candidates[min(k, len(candidates)-1)]
		lines[i].end = old[at].end
		// A common line, such as a blank one, may match far ahead by chance. It does not move next.
		isJustAhead := at >= next && at-next < 4
		if len(candidates) == 1 || isJustAhead {
			next = at + 1
		}
	}
	d.lines = lines
}
