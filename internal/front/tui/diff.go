package tui

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

// What a preview shows of a diff. The files share diffLines, and each gets at least fewLines.
const (
	diffLines      = 40
	fewLines       = 5
	previewFiles   = 10
	previewContext = 2
)

// The marks of a diff's lines. The first three are as in a unified diff.
const (
	added   = '+'
	removed = '-'
	kept    = ' '
	skipped = '⋮' // lines between two hunks
	remark  = '!' // words about the file, such as a summary
)

type diffLine struct {
	mark   rune
	number int // in the old file for a removed line, and otherwise in the new one; 0 if it is not known
	text   string
	styles []style // of each byte, once the theme has coloured it
}

func (l diffLine) changed() bool { return l.mark == added || l.mark == removed }

// A fileDiff is one section of a diff. kind is what happened to the file, as in "added, executable".
type fileDiff struct {
	path, kind string
	lines      []diffLine
}

var (
	fileHeading = lazy.Regexp(`^=== (.*?)(?: \(((?:modified|added|deleted|moved from ).*)\))?$`)
	hunkHeader  = lazy.Regexp(`^@@ -(\d+)\S* \+(\d+)`)
)

func parseDiff(diff string) []fileDiff {
	var files []fileDiff
	var inOld, inNew int // the numbers of a hunk's next line
	numbered := false
	for line := range strings.SplitSeq(strings.TrimRight(plain.paint(diff), "\n"), "\n") {
		if heading := fileHeading().FindStringSubmatch(line); heading != nil {
			files = append(files, fileDiff{path: heading[1], kind: heading[2]})
			numbered = false
			continue
		}
		parsed := diffLine{mark: remark, text: line}
		switch header := hunkHeader().FindStringSubmatch(line); {
		case header != nil:
			inOld, _ = strconv.Atoi(header[1])
			inNew, _ = strconv.Atoi(header[2])
			parsed = diffLine{mark: skipped}
			numbered = true
		case strings.HasPrefix(line, "-"):
			parsed = diffLine{mark: removed, number: inOld, text: line[1:]}
			inOld++
		case strings.HasPrefix(line, "+"):
			parsed = diffLine{mark: added, number: inNew, text: line[1:]}
			inNew++
		case strings.HasPrefix(line, " "):
			parsed = diffLine{mark: kept, number: inNew, text: line[1:]}
			inOld++
			inNew++
		case !strings.HasPrefix(line, `\`): // the remark may stand for lines that are left out
			numbered = false
		}
		if !numbered {
			parsed.number = 0
		}
		if len(files) == 0 {
			files = []fileDiff{{}}
		}
		if f := &files[len(files)-1]; parsed.mark != skipped || len(f.lines) > 0 {
			f.lines = append(f.lines, parsed)
		}
	}
	return files
}

// wholeDiff paints every line of a diff.
func (s *scrollback) wholeDiff(diff string) []string {
	var rows []string
	for _, f := range parseDiff(diff) {
		block := s.diffRows(f.path, f.lines)
		if f.path != "" {
			block = append(wrap(f.heading(), s.textWidth()), block...)
		}
		rows = appendBlock(rows, block)
	}
	return rows
}

// previewDiff prints the start of each file's changes, under a title.
func (s *scrollback) previewDiff(title, diff string) {
	files := parseDiff(diff)
	if len(files) == 1 {
		title = dotted(title, files[0].heading())
	}
	s.item(cheap.paint("◆ "), title)
	for _, f := range files[:min(len(files), previewFiles)] {
		if len(files) > 1 {
			s.follow(indent, f.heading())
		}
		lines, limit := nearChanges(f.lines), max(fewLines, diffLines/len(files))
		switch {
		case strings.HasPrefix(f.kind, "deleted"):
			continue
		case strings.HasPrefix(f.kind, "added"):
			limit = fewLines
		}
		if len(lines) <= limit+1 {
			limit = len(lines)
		}
		shown := slices.Clone(lines[:limit])
		for i := range shown {
			shown[i].text = clip(shown[i].text, 3*s.textWidth())
		}
		s.add(indent, s.diffRows(f.path, shown))
		if limit < len(lines) {
			s.follow(indent, more(len(lines)-limit, "line", "/diff"))
		}
	}
	if len(files) > previewFiles {
		s.follow(indent, more(len(files)-previewFiles, "file", "/diff"))
	}
	s.needsGap = true
}

// more says how much is left out, and which command prints it.
func more(count int, noun, command string) string {
	return dotted(faint.paint("… "+text.Count(count, "more "+noun)), faint.paint(command))
}

// nearChanges leaves out the unchanged lines that are far from any change.
func nearChanges(lines []diffLine) []diffLine {
	var near []diffLine
	gap := false
	for i, line := range lines {
		around := lines[max(0, i-previewContext):min(len(lines), i+previewContext+1)]
		far := line.mark == kept && !slices.ContainsFunc(around, diffLine.changed)
		if far || line.mark == skipped {
			gap = len(near) > 0
			continue
		}
		if gap {
			near, gap = append(near, diffLine{mark: skipped}), false
		}
		near = append(near, line)
	}
	return near
}

func (f fileDiff) heading() string {
	counts := map[rune]int{}
	for _, line := range f.lines {
		counts[line.mark]++
	}
	name := bold.paint(f.path)
	if f.kind != "" && counts[added]+counts[removed] > 0 {
		name += " " + lineCounts(counts[added], counts[removed])
	}
	return dotted(name, faint.paint(strings.TrimPrefix(strings.TrimPrefix(f.kind, "modified"), ", ")))
}

// diffRows paints the lines of one file.
func (s *scrollback) diffRows(file string, lines []diffLine) []string {
	s.theme.colour(lines, cmp.Or(strings.TrimPrefix(path.Ext(file), "."), path.Base(file)))
	digits := 3
	for _, line := range lines {
		digits = max(digits, len(strconv.Itoa(line.number)))
	}
	margin := strings.Repeat(" ", digits+len(" + "))
	var rows []string
	for _, line := range lines {
		switch line.mark {
		case skipped:
			rows = append(rows, faint.paint(fmt.Sprintf("%*c", digits, skipped)))
			continue
		case remark:
			rows = append(rows, wrap(faint.paint(line.text), s.textWidth())...)
			continue
		}
		look := s.theme[line.mark]
		gutter := look.gutter.paint(fmt.Sprintf("%*s %c ", digits, strings.TrimPrefix(strconv.Itoa(line.number), "0"), line.mark))
		for _, row := range wrap(paintBytes(line.text, line.styles), s.textWidth()-len(margin)) {
			rows = append(rows, tinted(look.tint, gutter+row, s.textWidth()))
			gutter = margin // so that a wrapped line cannot pass for another
		}
	}
	return rows
}

// tinted lays a background under a whole row.
func tinted(tint style, row string, width int) string {
	if tint == plain {
		return row
	}
	return tint.on() + strings.ReplaceAll(pad(row, width), ansi.ResetStyle, ansi.ResetStyle+tint.on()) + ansi.ResetStyle
}
