package outline

import (
	"sync"

	"bungyo/internal/repo/toolchain"
)

// Patterns for lexers. A quote that is not closed on its line is code, so that a missing quote does not hide the lines below it.
const (
	slashComments = `//.*|/\*[\s\S]*?(?:\*/|\z)`
	// nestedComments may hold one level of others.
	nestedComments = `//.*|/\*(?>[^/*]+|/\*[\s\S]*?(?:\*/|\z)|/|\*(?!/))*(?:\*/|\z)`
	doubleQuoted   = `"(?>[^"\\\n]+|\\[\s\S])*"`
	singleQuoted   = `'(?>[^'\\\n]+|\\[\s\S])*'`
	quoted         = doubleQuoted + "|" + singleQuoted
	longDouble     = `"(?>[^"\\]+|\\[\s\S])*"`
	tripleDouble   = `"""(?:[^\\]|\\[\s\S])*?"""`
	tripleSingle   = `'''(?:[^\\]|\\[\s\S])*?'''`
	// A slash starts a regular expression only where a value can start.
	slashed = `/(?<=(?:^|[=(,:;!&|?{\[+\-*%~^]|=>|\b(?:return|typeof|case|when|if))\s*/)(?>[^/\\\[\n]|\\.|\[(?>[^\]\\\n]|\\.)*\])+/`
	// An interpolation counts its braces, and may hold templates of its own. \x60 is a backtick.
	interpolation = `\$\{(?>[^{}\x60]+|\x60(?>[^\x60\\]+|\\.)*\x60|(?<open>\{)|(?<-open>\}))*(?(open)(?!))\}`
	template      = `\x60(?>[^\x60\\$]+|\\[\s\S]|` + interpolation + `|\$)*\x60`
)

// Parts of rules.
const (
	annotation = `@(?:\w+:)?[\w.]+\(?`

	scriptTarget = `(?:(?:export |declare )*(?:const|let|var) NAME(?: ?:[^=]*)? ?=|(?:module\.)?exports\.NAME ?=|module\.(exports) ?=|` +
		`export (default)) ?`
	scriptFunction = `(?:(?:async )?function\b|.*⇒)`
	scriptMember   = `MODIFIERS \*? ?(#?WORD)[?!]? ?`

	// cName has a small letter. Without the preprocessor, nothing else tells a function from a macro.
	cName   = `((?:WORD ?::)*~?\w*[a-z]\w*)`
	cMacro  = `[A-Z_][A-Z_\d]{2,}`
	cPrefix = `(?:[^=(]|` + cMacro + `ARGS )*?`
)

var (
	groupMembers  = []rule{declares(value, `NAME(?P<also>(?:, WORD)*)`)}
	objectEntries = []rule{declares(function, scriptMember+`(?:\(|: ?`+scriptFunction+`)`)}
)

var languages = sync.OnceValue(func() []*language {
	return []*language{golang(), python(), script(), rust(), clang(), csharp(), kotlin(), java(), php(), ruby(), swift()}
})

func golang() *language {
	return &language{
		ecosystem: toolchain.Go,
		layout:    lineBreaks,
		lexer:     lexer(slashComments, quoted+"|`[^`]*`"),
		declarations: []rule{
			declares(function, `func (?:\((?:WORD )?\*?NAME[^)]*\) )?NAME`),
			declares(group, `(?:const|var|type) ?\(`),
			declares(value, `(?:const|var|type) NAME(?P<also>(?:, WORD)*)`),
		},
	}
}

func python() *language {
	return &language{
		ecosystem: toolchain.Python,
		layout:    indented,
		lexer:     lexer(`#.*`, tripleDouble+"|"+tripleSingle+"|"+quoted),
		attribute: anchored(annotation),
		declarations: []rule{
			declares(function, `(?:async )?def NAME`),
			declares(class, `class NAME`),
			declares(block, `(?:if|elif|else|try|except|finally|with)\b`),
			declares(value, `(?:type )?NAME ?(?::|=[^=])|type NAME`),
		},
	}
}

// script is JavaScript and TypeScript.
func script() *language {
	return &language{
		ecosystem: toolchain.Node,
		layout:    lineBreaks,
		// A URL, or an apostrophe after a letter, is in the text of a JSX element.
		lexer:         lexer(`(?<!\bhttps?:)`+slashComments, doubleQuoted+`|(?<!\w)`+singleQuoted+"|"+slashed+"|"+template),
		attribute:     anchored(annotation),
		continuations: []string{"extends", "implements"},
		declarations: []rule{
			declares(ignored, `import\b|export default WORD;?$|module\.exports = WORD;?$|`+scriptTarget+`require\(`),
			declares(function, `MODIFIERS function[ *]+NAME`),
			declares(class, scriptTarget+`class(?: extends| ?\{)`),
			declares(class, `MODIFIERS (?:class|interface) NAME`),
			declares(class, scriptTarget+`class\b`),
			declares(value, `MODIFIERS (?:type|enum) NAME`),
			declares(block, `MODIFIERS (?:namespace PATH|module PATH|module "+|(global)) ?\{`),
			declares(function, scriptTarget+scriptFunction),
			declares(object, scriptTarget+`\{`),
			declares(value, scriptTarget+`|MODIFIERS (?:const|let|var) NAME(?P<also>(?:, WORD)*)`),
			declares(function, `NAME\.prototype\.NAME ?= ?`+scriptFunction+`|PATH\.NAME ?= ?(?:WORD\.(?P<also>WORD) = )?`+scriptFunction),
		},
		members: []rule{
			declares(function, scriptMember+`(?:\(|(?::[^=]*)?= ?`+scriptFunction+`)`),
			declares(value, scriptMember+`(?:[:=;,]|$)`),
		},
	}
}

func rust() *language {
	return &language{
		ecosystem:     toolchain.Rust,
		lexer:         lexer(nestedComments, `r(?<hashes>#*)"(?<=\b[bc]?r#*")[\s\S]*?"\k<hashes>|`+longDouble+`|'(?:[^'\\]|\\.[^'\n]*)'`),
		attribute:     anchored(`#!?\[`),
		continuations: []string{"where"},
		declarations: []rule{
			declares(function, `MODIFIERS fn (?:r#)?NAME|macro_rules! ?NAME`),
			declares(implementation, `MODIFIERS impl\b(?:[^:]|::)*? for (?:&'\w+ |&|mut |dyn |WORD::)*NAME`),
			declares(implementation, `MODIFIERS impl (?:dyn |WORD::)*NAME`),
			declares(class, `MODIFIERS (?:struct|enum|union|trait) NAME ?(?:[;({:]|where|$)`),
			declares(block, `MODIFIERS mod NAME|MODIFIERS extern (?:"+ )?\{|[\w:]+! ?\{`), // a macro may wrap items
			declares(value, `MODIFIERS (?:const|static|type) (?:mut |ref )?NAME`),
		},
	}
}

// clang is C and C++.
func clang() *language {
	const (
		macroBody   = `#[ \t]*define[ \t]+\w+(?<string>[ \t(\\](?>[^\\\n]+|\\[\s\S])*)`
		rawString   = `R"(?<end>[^\s()\\"]{0,16})\([\s\S]*?\)\k<end>"`
		guard       = `#ifndef (?<guard>\w+)\n# *define \k<guard>$`
		directive   = `#(?![ \t]*define\b)(?>[^\\\n/]+|\\[\s\S]|/(?!\*))*`
		label       = `^[ \t]*\w+(?: slots)?:(?=[ \t]*(?:$|/))`
		macroOnLine = `^[ \t]*` + cMacro + `(?:\(.*\))?(?=\n\s*[^\s{}])` // such as Q_OBJECT
	)
	return &language{
		ecosystem: toolchain.C,
		// After a digit an apostrophe separates thousands.
		lexer: lexer(slashComments, rawString+"|"+doubleQuoted+`|(?<!\b\d\w*)`+singleQuoted,
			guard, macroBody, directive, label, macroOnLine),
		declarations: []rule{
			declares(ignored, `(?:using [^=]*;|friend|static_assert)|(?:template )?(?:struct|class|union|enum) WORD;`),
			declares(value, `# ?define NAME`),
			declares(block, `MODIFIERS namespace(?: PATH)?[^=]*\{|extern "+ ?\{`),
			declares(group, `MODIFIERS enum(?: class| struct)?(?: NAME)?[^(={]*\{\}(?P<also>[^=]*)`),
			declares(class, `MODIFIERS (?:struct|class|union)(?: `+cMacro+`(?:ARGS)?)*?(?: PATH)?(?: final| \w*FINAL)? ?`+
				`(?::[^{]*)?\{\}(?P<also>[^=]*)`),
			declares(function, `[^=(]*?((?:WORD::)*\boperator\b ?(?:\(\)|[^(]+))\(`),
			declares(value, `[^=(]*\((?:WORD ?)?\* ?NAME\) ?[(\[]`), // a pointer to a function
			declares(function, `\w+ARGS \*?`+cName+`\(`),            // a macro gives its type
			declares(function, cPrefix+cName+` ?\(|[^=(]*?NAME ?ARGS[^;=]*\{\}`),
			declares(value, `[^=(]*?[ *&]PATH(?: `+cMacro+`ARGS)* ?(?:[=;,\[{]|:[^:])`),
		},
	}
}

// typedMembers start with their type and have no keyword, as in Java and C#.
func typedMembers() []rule {
	return []rule{
		declares(ignored, `(?:package|import|using|global using)\b|namespace [^{]*;`),
		declares(ignored, `[A-Z_\d]{2,}\b ?[(,;{]`), // an enum's constants
		declares(block, `namespace PATH ?\{`),
		declares(class, `MODIFIERS @?(?:class|interface|enum|struct|record(?: class| struct)?) NAME`),
		declares(function, `[^=({]*\b(operator)\b`),
		declares(function, `(?:MODIFIERS ARGS\S* |[^=({⇒]*?)NAME ?\(`),
		declares(value, `[^=({⇒,]*?[ .]NAME(?:\[[^\]]*\])* ?[=;,{⇒]`),
	}
}

func java() *language {
	return &language{
		ecosystem:    toolchain.JVM,
		lexer:        lexer(slashComments, tripleDouble+"|"+quoted),
		attribute:    anchored(`@(?:[\w.]+\.)?[A-Z][\w.]*\(?`), // not @interface
		declarations: typedMembers(),
	}
}

func csharp() *language {
	return &language{
		extensions:   []string{".cs"},
		lexer:        lexer(slashComments+"|#.*", `@\$?"(?>[^"]+|"")*"|(?<quotes>"{3,})[\s\S]*?\k<quotes>|`+quoted),
		attribute:    anchored(`\[`),
		declarations: typedMembers(),
	}
}

func kotlin() *language {
	// A primary constructor may have a line of its own.
	const beforeConstructor = `\n(?<=\bclass \w+(?:<.*>)?\n)\s*(?:(?:@|//).*\s+)*(?=(?:\w+ )*constructor\()`
	return &language{
		extensions:    []string{".kt", ".kts"},
		layout:        lineBreaks,
		lexer:         lexer(nestedComments, `"""[\s\S]*?"{3,}|"(?>\$\{[^}\n]*\}|[^"\\\n]|\\.)*"|`+singleQuoted+"|`.*?`", beforeConstructor),
		attribute:     anchored(annotation),
		continuations: []string{"where", "else", "catch", "finally", "as", "get", "set"},
		declarations: []rule{
			declares(class, `MODIFIERS (?:class|interface|object) (WORD|"+)|MODIFIERS companion object`),
			declares(function, `MODIFIERS (?:fun (?:[^(=]*\.)?(WORD|"+)|(constructor)) ?\(`),
			declares(value, `MODIFIERS (?:val|var|typealias) (?:[\w.?]*\.)?(WORD|"+)`),
		},
	}
}

func php() *language {
	const (
		heredoc = `<<<\s*['"]?(?<end>\w+)['"]?\n[\s\S]*?^\s*\k<end>\b`
		page    = `<\?php|\?>[\s\S]*?(?:<\?(?:php|=)|\z)` // what lies around the code
	)
	return &language{
		extensions: []string{".php"},
		lexer:      lexer(slashComments+`|#(?!\[).*`, heredoc+"|"+longDouble+`|'(?>[^'\\]+|\\[\s\S])*'`, page),
		attribute:  anchored(`#\[`),
		declarations: []rule{
			declares(ignored, `use\b`),
			declares(block, `namespace PATH ?\{`),
			declares(class, `MODIFIERS (?:class|interface|trait|enum) NAME`),
			declares(function, `MODIFIERS function &?NAME`),
			declares(value, `MODIFIERS const (?:WORD )?NAME ?=`),
		},
	}
}

func ruby() *language {
	const (
		heredoc    = `<<[~-]?['"]?(?<end>[A-Z_]+)\b['"]?.*\n[\s\S]*?^\s*\k<end>$`
		visibility = `^[ \t]*(?:private|protected|public)$` // styles indent it in three ways
	)
	return &language{
		extensions: []string{".rb", ".rake"},
		layout:     indented,
		lexer: lexer(`#.*|^=begin[\s\S]*?^=end`,
			heredoc+`|(?<![$?])(?:"(?>#\{[^}\n]*\}|[^"\\\n]|\\[\s\S])*"|`+singleQuoted+`)|%r\{.*\}|`+slashed, visibility),
		continuations: []string{"end", "rescue", "ensure", "else", "elsif", "when", "in"},
		declarations: []rule{
			declares(function, `MODIFIERS def (?:[^ (.]+\.)?([^ (;]+)`),
			declares(class, `(?:class|module) (?:::)?PATH`),
			declares(block, `(?:class|begin|if|else|unless|included|class_methods)\b`), // class << self, and what only holds methods
			declares(value, `([A-Z]\w*) ?=[^=]`),
		},
	}
}

func swift() *language {
	return &language{
		extensions:    []string{".swift"},
		layout:        lineBreaks,
		lexer:         lexer(nestedComments+`|#(?:if|else|endif).*`, `(?<hashes>#+)"[\s\S]*?"\k<hashes>|`+tripleDouble+"|"+doubleQuoted),
		attribute:     anchored(annotation),
		continuations: []string{"where", "else", "catch"},
		declarations: []rule{
			declares(ignored, `MODIFIERS import\b`),
			declares(function, "MODIFIERS (?:func `?([^ (`]+)|(init|deinit|subscript)\\b)"),
			declares(value, "MODIFIERS (?:let|var|typealias) `?NAME"),
			declares(class, `MODIFIERS (?:class|struct|enum|protocol|actor|extension) \[?PATH`),
		},
	}
}
