package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

const format = `A patch looks like this:
*** Begin Patch
*** Update File: path/to/file
@@
 a line that stays
-a line to remove
+a line to add
*** Add File: path/to/new
+each line after a plus
*** Delete File: path/to/old
*** End Patch`

// Parse reads a V4A patch. Whatever stands around it, such as a code fence or a
// shell here-document, is ignored.
func Parse(patch string) (Patch, error) {
	var p parser
	number := 0
	for raw := range strings.Lines(strings.TrimPrefix(patch, bom)) {
		number++
		if err := p.read(strings.TrimSuffix(raw, "\n")); err != nil {
			return Patch{}, fmt.Errorf("nothing was changed: line %d of the patch, %q: %w", number, text.Line(raw, 80), err)
		}
	}
	if err := p.finish(); err != nil {
		return Patch{}, fmt.Errorf("nothing was changed: %w", err)
	}
	return Patch{sections: p.sections}, nil
}

type parser struct {
	sections []section
	enclosed bool   // between Begin Patch and End Patch
	margin   string // the indentation of the whole patch
	indented bool   // a marker was indented beyond the margin
	crlf     bool   // the patch's own lines end in CRLF

	current *section
	content strings.Builder // of the current added file
	blanks  int             // empty lines not yet known to be part of it
}

func (p *parser) read(raw string) error {
	raw = strings.TrimPrefix(raw, p.margin)
	line := strings.TrimSuffix(raw, "\r")
	outside := !p.enclosed && p.current == nil
	if before, _, found := strings.Cut(line, "*** Begin Patch"); found && (outside || before == "") {
		if strings.TrimSpace(before) == "" {
			p.margin = before
		}
		p.enclosed = true
		return p.closeSection()
	}
	if marker, ok := p.marker(line); ok {
		p.crlf = line != raw
		return p.readMarker(marker)
	}
	blankBetweenFiles := p.current == nil && strings.TrimSpace(line) == ""
	switch {
	case outside || blankBetweenFiles:
		return nil
	case p.current == nil:
		return errors.New("expected a file's header. " + format)
	case !p.enclosed && (strings.HasPrefix(line, "```") || line == "EOF"):
		return p.closeSection()
	case p.current.kind == addFile && !p.crlf && strings.HasPrefix(raw, "+"):
		return p.readAdded(raw) // a carriage return here is meant for the new file
	case p.current.kind == addFile:
		return p.readAdded(line)
	case p.current.kind == updateFile:
		p.current.readHunkLine(line)
		return nil
	case strings.TrimSpace(line) == "" || line[0] == '-' || line[0] == '@':
		return nil
	}
	return errors.New("a deleted file takes no lines; to replace a file's content, use Add File")
}

// marker returns what follows the stars of a marker line. Some models indent their markers. Within
// an update, an indented line is context unless an earlier marker was indented too.
func (p *parser) marker(line string) (string, bool) {
	marker, ok := strings.CutPrefix(strings.TrimLeft(line, " \t"), "*** ")
	if !ok || strings.HasPrefix(line, "*** ") {
		return marker, ok
	}
	isContext := p.current != nil && p.current.kind == updateFile && !p.indented
	p.indented = p.indented || !isContext
	return marker, !isContext && markerName().MatchString(marker)
}

var markerName = lazy.Regexp(`(?i)^(end patch|end of file|(add|update|delete) file:|move to:)`)

func (p *parser) readMarker(marker string) error {
	name, path, _ := strings.Cut(marker, ":")
	name, path = strings.ToLower(strings.TrimSpace(name)), unquote(strings.TrimSpace(path))
	isHeader := slices.Contains([]kind{addFile, updateFile, deleteFile}, kind(name))
	updating := p.current != nil && p.current.kind == updateFile
	switch {
	case strings.HasPrefix(name, "end patch"):
		p.enclosed = false
		p.margin = ""
		return p.closeSection()
	case name == "end of file":
		if updating && len(p.current.hunks) > 0 {
			p.current.hunks[len(p.current.hunks)-1].atEnd = true
		}
		return nil
	case !isHeader && name != "move to":
		return errors.New("unknown marker. " + format)
	case path == "":
		return errors.New("the path is missing; write it after the colon")
	case isHeader:
		if err := p.closeSection(); err != nil {
			return err
		}
		p.current = &section{kind: kind(name), path: path}
		return nil
	case !updating || p.current.moveTo != "":
		return errors.New("a move comes once, right after an Update File line")
	}
	p.current.moveTo = path
	return nil
}

func unquote(path string) string {
	for _, mark := range []string{"`", `"`} {
		if len(path) > 2 && strings.Count(path, mark) == 2 && strings.HasPrefix(path, mark) && strings.HasSuffix(path, mark) {
			return path[1 : len(path)-1]
		}
	}
	return path
}

func (p *parser) readAdded(line string) error {
	switch {
	case strings.HasPrefix(line, "+"):
		p.content.WriteString(strings.Repeat("\n", p.blanks) + line[1:] + "\n")
		p.blanks = 0
	case p.content.Len() == 0 && (strings.HasPrefix(line, "@@") || strings.TrimSpace(line) == ""):
	case strings.TrimSpace(line) == "":
		p.blanks++
	case strings.HasPrefix(line, noNewline):
		content := strings.TrimSuffix(p.content.String(), "\n")
		p.content.Reset()
		p.content.WriteString(content)
	default:
		return fmt.Errorf("every line of the new file %s must start with +", p.current.path)
	}
	return nil
}

func (p *parser) closeSection() error {
	s := p.current
	if s == nil {
		return nil
	}
	s.content = p.content.String()
	s.hunks = dropPadding(s.hunks)
	p.current = nil
	p.blanks = 0
	p.content.Reset()
	if s.kind == updateFile && s.moveTo == "" && !anyChange(s.hunks) {
		return fmt.Errorf("the section for %s has no line that starts with + or -; mark what changes, or leave the file out", s.path)
	}
	p.sections = append(p.sections, *s)
	return nil
}

func (p *parser) finish() error {
	if p.enclosed {
		return errors.New("the patch seems cut off; its last line must be *** End Patch, with nothing before the stars")
	}
	if err := p.closeSection(); err != nil {
		return err
	}
	if len(p.sections) == 0 {
		return errors.New("the patch names no file. " + format)
	}
	return nil
}
