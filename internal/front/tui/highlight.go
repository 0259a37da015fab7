package tui

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Patterns for comments and strings. None may have a capturing group.
const (
	slashComments = `//.*|/\*[\s\S]*?\*/`
	hashComments  = `#.*`
	dashComments  = `--.*`

	doubleQuoted = `"(?:[^"\\\n]|\\.)*"`
	quoted       = doubleQuoted + `|'(?:[^'\\\n]|\\.)*'`
	backQuoted   = "`[^`]*`"
	tripleQuoted = `"""[\s\S]*?"""|'''[\s\S]*?'''`
	character    = `'(?:[^'\\\n]|\\[^\n][^'\n]*)'`
)

// A syntax is enough of a language to colour its comments, strings, numbers, keywords and functions.
type syntax struct {
	names    string // what a code fence may call the language, separated by spaces
	comments string
	strings  string
	keywords string // separated by |
}

const controlWords = `if|else|for|while|do|switch|case|default|break|continue|return|true|false|`

var syntaxes = []syntax{
	{"go golang", slashComments, quoted + "|" + backQuoted, controlWords +
		`chan|const|defer|fallthrough|func|go|goto|import|interface|map|nil|package|range|select|struct|type|var`},
	{"javascript js jsx mjs typescript ts tsx", slashComments, quoted + "|" + backQuoted, controlWords +
		`as|async|await|catch|class|const|enum|export|extends|finally|from|function|implements|import|in|` +
		`instanceof|interface|let|new|null|of|static|this|throw|try|type|typeof|undefined|var|yield`},
	{"c h cpp c++ cc hpp objc java csharp cs c# dart php proto protobuf", slashComments, quoted, controlWords +
		`abstract|auto|bool|boolean|catch|char|class|const|double|enum|extends|extern|final|finally|float|function|` +
		`implements|import|int|interface|long|namespace|new|null|nullptr|override|package|private|protected|public|` +
		`sizeof|static|struct|template|this|throw|throws|try|typedef|unsigned|using|var|virtual|void`},
	{"kotlin kt swift scala groovy gradle", slashComments, tripleQuoted + "|" + quoted, controlWords +
		`catch|class|def|enum|extension|fun|func|guard|import|in|interface|let|match|nil|null|object|override|` +
		`package|private|protocol|public|self|struct|this|throw|trait|try|val|var|when`},
	{"rust rs zig", slashComments, doubleQuoted + "|" + character, controlWords +
		`as|async|await|const|crate|dyn|enum|fn|impl|in|let|loop|match|mod|move|mut|pub|ref|self|Self|static|` +
		`struct|trait|type|unsafe|use|where`},
	{"python py python3", hashComments, tripleQuoted + "|" + quoted,
		`False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|` +
			`global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield`},
	{"ruby rb elixir ex perl", hashComments, quoted, controlWords +
		`begin|class|def|defmodule|elsif|end|ensure|module|my|nil|raise|require|rescue|self|sub|unless|when|yield`},
	{"sh bash zsh shell console make makefile dockerfile", hashComments, quoted,
		`case|do|done|elif|else|esac|exit|export|fi|for|function|if|in|local|return|then|until|while`},
	{"yaml yml toml ini hcl terraform", hashComments, quoted, `true|false|null`},
	{"json jsonc jsonl json5", slashComments, doubleQuoted, `true|false|null`},
	{"css scss less", `/\*[\s\S]*?\*/`, quoted, `important|import|keyframes|media`},
	{"html xml svg vue svelte", `<!--[\s\S]*?-->`, doubleQuoted, `DOCTYPE`},
	{"lua", dashComments, quoted, controlWords + `and|elseif|end|function|in|local|nil|not|or|repeat|then|until`},
	{"sql mysql postgresql sqlite", dashComments, quoted, sqlWords + "|" + strings.ToUpper(sqlWords)},
}

const sqlWords = `alter|and|as|by|create|delete|drop|from|group|having|in|index|insert|into|join|key|left|limit|not|` +
	`null|on|or|order|primary|select|set|table|union|update|values|where|with`

// A lexer tries its pattern only where a comment or a string can begin, which is many times faster than a search.
type lexer struct {
	commentOrString *regexp.Regexp // its one group is the comment
	keywords        map[string]bool
}

func (s syntax) lexer() lexer {
	l := lexer{regexp.MustCompile(`^(?:(` + s.comments + `)|` + s.strings + `)`), map[string]bool{}}
	for word := range strings.SplitSeq(s.keywords, "|") {
		l.keywords[word] = true
	}
	return l
}

// token returns the length and the style of the token at an offset of the code.
func (l lexer) token(code string, at int, stringStyle style) (int, style) {
	rest := code[at:]
	length := wordLength(rest)
	hashInWord := rest[0] == '#' && at > 0 && code[at-1] > ' '
	switch {
	case '0' <= rest[0] && rest[0] <= '9':
		return length, cyan
	case l.keywords[rest[:length]]:
		return length, magenta
	case length > 0 && strings.HasPrefix(rest[length:], "("):
		return length, blue
	case hashInWord || !strings.ContainsAny(rest[:1], "/#-<\"'`"):
		return max(1, length), plain
	}
	switch match := l.commentOrString.FindStringSubmatchIndex(rest); {
	case match == nil:
		return 1, plain
	case match[2] == 0:
		return match[1], faint
	default:
		return match[1], stringStyle
	}
}

// wordLength returns the length of the name or number that s begins with.
func wordLength(s string) int {
	for i, r := range s {
		if isWord := r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r); !isWord || r > unicode.MaxASCII {
			return i
		}
	}
	return len(s)
}

// lexers holds the lexer of each language name. Each is compiled when it is first used.
var lexers = sync.OnceValue(func() map[string]func() lexer {
	byName := map[string]func() lexer{}
	for _, s := range syntaxes {
		compiled := sync.OnceValue(s.lexer)
		for name := range strings.FieldsSeq(s.names) {
			byName[name] = compiled
		}
	}
	return byName
})

// maxHighlightBytes limits the work on code with many comments that are never closed,
// each of which is searched to the end.
const maxHighlightBytes = 32 << 10

// colourSyntax sets the style of each byte of code. That of an unknown language, and very long code, is left as it is.
func colourSyntax(styles []style, code, language string, stringStyle style) {
	compiled, known := lexers()[strings.ToLower(language)]
	if !known || len(code) > maxHighlightBytes {
		return
	}
	for l, at := compiled(), 0; at < len(code); {
		length, st := l.token(code, at, stringStyle)
		addStyle(styles[at:at+length], st)
		at += length
	}
}

func addStyle(styles []style, st style) {
	for i := range styles {
		styles[i] = styles[i].with(st)
	}
}

// paintBytes paints text that has a style for each byte.
func paintBytes(code string, styles []style) string {
	var out strings.Builder
	from := 0
	for to := 1; to <= len(code); to++ {
		if to == len(code) || styles[to] != styles[from] {
			out.WriteString(styles[from].paint(code[from:to]))
			from = to
		}
	}
	return out.String()
}

// highlight paints a block of code in an answer.
func highlight(code, language string) string {
	code = plain.paint(code)
	styles := make([]style, len(code))
	colourSyntax(styles, code, language, good)
	if strings.EqualFold(language, "diff") || strings.EqualFold(language, "patch") {
		at := 0
		for line := range strings.Lines(code) {
			addStyle(styles[at:at+len(strings.TrimSuffix(line, "\n"))], untinted[rune(line[0])].text)
			at += len(line)
		}
	}
	return paintBytes(code, styles)
}
