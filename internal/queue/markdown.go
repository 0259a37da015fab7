package queue

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/session"
)

var (
	// marker matches the start of an item, also as people write it where Markdown does not allow it.
	marker = lazy.Regexp(`^[\s\p{Zs}]*(?:` +
		`(?:[-*+–—－＊]|(?:\d{1,9}|[a-z])[.)])(?:[\s\p{Zs}]+|$)` + // these need a space
		`|(?:[•◦‣▪・･●○■◆①-⑳]|[(（][\d０-９]+[)）]|[\d０-９]+[．、）]|[０-９]+[.)])[\s\p{Zs}]*` +
		`|(?:-|\d+[.)])(?P<rest>[\pL\[` + "`" + `])|(?P<box>\[[ xX]?\]\s|[☐□☑✅]))`)
	checkBox    = lazy.Regexp(`^(?:(?P<open>\[[\s\p{Zs}]*\]|[☐□])|\[ ?[xX✓✔-] ?\]|[☑✅]\x{FE0F}?)(?:$|[\s\p{Zs}]+|(?P<rest>[^(]))`)
	struckOut   = lazy.Regexp(`^~~[^~]+~~`)
	frontMatter = lazy.Regexp(`^---\n\w+:(?s:.*?)\n---\n`)
	asciiWord   = lazy.Regexp(`[a-z0-9]+`)
)

// A block is an item, a heading or other text at the top level of a list's file.
type block struct {
	node         ast.Node
	line, indent int
	text         string
}

// blocks has goldmark find the structure, in a copy whose items all start as Markdown's do.
func blocks(list string) (found []block) {
	header := frontMatter().FindString(list)
	lines := strings.Split(strings.Repeat("\n", strings.Count(header, "\n"))+list[len(header):], "\n")
	var regular []string
	var starts []int // of the lines in that copy
	offset := 0
	for _, line := range lines {
		if marker().MatchString(line) {
			line = strings.Repeat(" ", indentOf(line)) + "- " + withoutMarker(line)
		}
		regular = append(regular, line)
		starts = append(starts, offset)
		offset += len(line) + 1
	}
	for top := range parser.New().ParseStringSource(strings.Join(regular, "\n")).Children() {
		nodes := []ast.Node{top}
		if top.Kind() == ast.KindList {
			nodes = slices.Collect(top.Children())
		}
		for _, node := range nodes {
			next, _ := slices.BinarySearch(starts, node.Pos()+1)
			b := block{node: node, line: next - 1, indent: indentOf(lines[next-1])}
			if len(found) == 0 || !found[len(found)-1].takesIn(b) {
				found = append(found, b)
			}
		}
	}
	for i, b := range slices.Backward(found) {
		found[i].text = strings.TrimSpace(strings.Join(lines[b.line:], "\n"))
		lines = lines[:b.line]
	}
	return found
}

// takesIn reports whether next is a detail of b, which Markdown would set apart for too small an indent.
func (b block) takesIn(next block) bool {
	isDetail := next.indent > b.indent || next.node.Kind() == ast.KindCodeBlock
	return b.node.Kind() == ast.KindListItem && isDetail
}

func withoutMarker(line string) string { return marker().ReplaceAllString(line, "$rest$box") }

func indentOf(line string) int {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t　\u00a0"))]
	return len(strings.NewReplacer("\t", "    ", "　", "  ", "\u00a0", " ").Replace(indent))
}

// A preamble is a heading or other text that applies to the items below it.
type preamble struct {
	block
	level int // a heading of this level or a lower one ends it
	used  bool
}

// prose is the level of text that the next heading ends, and also the next such text after an item.
const prose = 7

// An entry is an item of the file, finished or not.
type entry struct {
	block
	under  string // its preambles
	ticked bool
}

func entries(list string) (found []entry, notes []string) {
	var all, inForce []*preamble
	section := 0
	for _, b := range blocks(list) {
		p := &preamble{block: b, level: prose}
		switch node := b.node.(type) {
		case *ast.ListItem:
			found = append(found, newEntry(b, inForce))
			continue
		case *ast.ThematicBreak, *ast.HTMLBlock:
			continue
		case *ast.Heading:
			for _, earlier := range inForce {
				if earlier.level == prose && !earlier.used { // it introduces its whole section
					earlier.level = section
				}
			}
			p.level = node.Level
			section = node.Level
			inForce = slices.DeleteFunc(inForce, func(earlier *preamble) bool { return earlier.level >= section })
		default:
			inForce = slices.DeleteFunc(inForce, func(earlier *preamble) bool { return earlier.level == prose && earlier.used })
		}
		all = append(all, p)
		inForce = append(inForce, p)
	}
	for _, p := range all {
		if !p.used {
			notes = append(notes, fmt.Sprintf("line %d is in no item and above none, so no model gets it: %s", p.line+1, text.Line(p.text, 60)))
		}
	}
	return found, notes
}

func newEntry(b block, preambles []*preamble) entry {
	e := entry{block: b}
	for _, p := range preambles {
		p.used = true
		e.under += "\n" + p.text
	}
	e.text = withoutMarker(b.text)
	box := checkBox().FindStringSubmatch(e.text)
	e.text = strings.TrimSpace(checkBox().ReplaceAllString(e.text, "$rest"))
	e.ticked = box != nil && box[checkBox().SubexpIndex("open")] == ""
	return e
}

func parseMarkdown(list string) (items []Item, notes []string, err error) {
	found, notes := entries(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(list))
	if len(found) == 0 {
		return nil, nil, errors.New(`it has no item; start each request with "- ", or pipe in ` + issueCommand)
	}
	count, lineOf := map[string]int{}, map[string]int{}
	for _, e := range found {
		count[words(e.text)]++
	}
	for _, e := range found {
		item := e.item(count[words(e.text)] > 1)
		switch {
		case e.ticked || e.text == "":
		case struckOut().MatchString(e.text):
			if rest := struckOut().ReplaceAllString(e.text, ""); rest != "" {
				notes = append(notes, fmt.Sprintf("line %d starts struck out, so this is skipped too: %s", e.line+1, text.Line(rest, 60)))
			}
		case lineOf[item.place] > 0:
			notes = append(notes, fmt.Sprintf("line %d repeats line %d, so it is done once", e.line+1, lineOf[item.place]))
		default:
			lineOf[item.place] = e.line + 1
			items = append(items, item)
		}
	}
	return items, notes, nil
}

// words returns what an item is known by. Its details may be wrapped, numbered and ticked in any way.
func words(item string) string {
	var all []string
	for line := range strings.SplitSeq(item, "\n") {
		all = append(all, strings.Fields(text.Plain(checkBox().ReplaceAllString(withoutMarker(line), "$rest")))...)
	}
	return strings.Join(all, " ")
}

func (e entry) item(hasTwin bool) Item {
	const longestSlug = 24
	title, _, _ := strings.Cut(e.text, "\n")
	slug := ""
	for _, word := range asciiWord().FindAllString(words(e.text), -1) {
		if len(slug+word) > longestSlug {
			break
		}
		slug += word + "-"
	}
	request := e.text
	if e.under != "" {
		request += "\n\nThis is one item of a list, and the others are done separately. Above it, the list says:" + e.under
	}
	name := func(key string) string { return fmt.Sprintf("%s%.4x", slug, sha256.Sum256([]byte(key))) }
	key := words(e.text)
	item := Item{Name: name(key), Title: strings.TrimSpace(title), request: session.Input{Text: request}, under: e.under, hasTwin: hasTwin}
	item.place = name(key + cmp.Or(words(e.under), "\n"))
	if hasTwin {
		key += words(e.under)
	}
	sum := sha256.Sum256([]byte(key))
	item.number = int(binary.BigEndian.Uint16(sum[:]))
	return item
}
