package command

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// A line is commands of literal words, joined by ;, &&, || or |, whose output goes to no file.
type line []call

// A call is one command of a line.
type call struct {
	before    string // the operators that lead to it, such as " && "
	words     []word
	redirects string
	// isText marks a command that stands for a here-document. It only prints that text, and needs no entry.
	isText bool
}

// parse accepts only the syntax that is known to be harmless, so that any other needs the user's own yes.
func parse(text string) (l line, ok bool) {
	// The parser and bash disagree about a carriage return, and about a $ at the end of a continued line.
	hasControl := strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	if hasControl || strings.Contains(text, "$\\\n") {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil || len(file.Last) > 0 {
		return nil, false
	}
	before := ""
	for _, stmt := range file.Stmts {
		if !l.add(before, stmt) {
			return nil, false
		}
		before = "; "
	}
	return l, len(l) > 0
}

func (l *line) add(before string, stmt *syntax.Stmt) (ok bool) {
	if stmt.Background || len(stmt.Comments) > 0 {
		return false
	}
	if stmt.Negated {
		before += "! "
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return len(stmt.Redirs) == 0 && l.add(before, cmd.X) && l.add(" "+cmd.Op.String()+" ", cmd.Y)
	case *syntax.CallExpr:
		return len(cmd.Assigns) == 0 && l.addCall(call{before: before}, cmd.Args, stmt.Redirs)
	}
	return false
}

func (l *line) addCall(c call, args []*syntax.Word, redirects []*syntax.Redirect) (ok bool) {
	if c.words, ok = readWords(args); !ok {
		return false
	}
	hasInput := false
	for _, r := range redirects {
		if output, ok := outputRedirect(r); ok {
			c.redirects += " " + output
			continue
		}
		text, ok := hereDocument(r)
		if !ok || hasInput {
			return false
		}
		hasInput = true
		*l = append(*l, call{before: c.before, words: []word{{text: "printf"}, {text: "%s"}, {text: text}}, isText: true})
		c.before = " | "
	}
	onlyPassesText := hasInput && c.redirects == "" && slices.Equal(c.words, []word{{text: "cat"}})
	if !onlyPassesText {
		*l = append(*l, c)
	}
	return true
}

// outputRedirect writes a redirection that joins the two outputs, or drops one.
func outputRedirect(r *syntax.Redirect) (written string, ok bool) {
	from := ""
	if r.N != nil {
		from = r.N.Value
	}
	to := r.Op.String() + r.Word.Lit()
	return from + to, slices.Contains([]string{"", "1", "2"}, from) && slices.Contains([]string{">&1", ">&2", ">/dev/null"}, to)
}
