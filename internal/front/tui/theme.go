package tui

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
)

// A theme gives the look of a diff's lines, and of the user's words, by their mark.
type theme map[rune]lineLook

const request = '›'

type lineLook struct {
	gutter style // of the number and the mark
	text   style // plain leaves the text to the colours of its syntax
	tint   style // the row's background
	words  style // of the words that changed
	quoted style // of strings, which green would lose on an added line
}

// untinted is clear on any background, with 16 colours or none.
var untinted = theme{
	added:   {gutter: good, text: good, words: reverse},
	removed: {gutter: bad, text: bad, words: reverse},
	kept:    {gutter: faint, text: faint},
}

// themeFor tints the rows to suit the terminal's background. It needs 256 colours or more.
func themeFor(background tea.BackgroundColorMsg, profile colorprofile.Profile) theme {
	// shade is the background with so many percent of a hue in it. With only 256 colours, it is one of two of those.
	shade := func(hue color.RGBA, percent uint32, onDark, onLight style) style {
		mix := func(from uint32, to uint8) uint32 { return ((from>>8)*(100-percent) + uint32(to)*percent) / 100 }
		switch r, g, b, _ := background.RGBA(); {
		case profile == colorprofile.TrueColor:
			return style(fmt.Sprintf("48;2;%d;%d;%d", mix(r, hue.R), mix(g, hue.G), mix(b, hue.B)))
		case background.IsDark():
			return "48;5;" + onDark
		}
		return "48;5;" + onLight
	}
	green, red, grey := color.RGBA{R: 40, G: 180, B: 70}, color.RGBA{R: 250, G: 70, B: 70}, color.RGBA{R: 128, G: 128, B: 128}
	quoted := darkBlue
	if background.IsDark() {
		quoted = warn
	}
	return theme{
		added:   {gutter: good, quoted: quoted, tint: shade(green, 15, "22", "194"), words: shade(green, 36, "28", "157")},
		removed: {gutter: bad, quoted: quoted, tint: shade(red, 15, "52", "224"), words: shade(red, 36, "88", "217")},
		kept:    {gutter: faint, quoted: quoted},
		request: {tint: shade(grey, 18, "237", "254")},
	}
}

// colour gives each byte of each line its style.
func (t theme) colour(lines []diffLine, language string) {
	const longestRun = 200
	for rest := lines; len(rest) > 0; {
		// Lines with the same mark are read together, since a comment or a string may span them.
		var run []string
		for len(run) < min(len(rest), longestRun) && rest[len(run)].mark == rest[0].mark {
			run = append(run, rest[len(run)].text)
		}
		code := strings.Join(run, "\n") + "\n"
		look := t[rest[0].mark]
		styles := slices.Repeat([]style{look.text}, len(code))
		if look.text == plain {
			colourSyntax(styles, code, language, look.quoted)
		}
		for _, line := range run {
			rest[0].styles = styles[:len(line)]
			rest, styles = rest[1:], styles[len(line)+1:]
		}
	}
	t.markChanges(lines)
}
