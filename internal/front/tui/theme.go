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
	quoted := darkBlue
	if background.IsDark() {
		quoted = warn
	}
	plus, minus := lineLook{gutter: good, quoted: quoted}, lineLook{gutter: bad, quoted: quoted}
	var band style
	switch {
	case profile == colorprofile.TrueColor:
		green, red := color.RGBA{R: 40, G: 180, B: 70}, color.RGBA{R: 250, G: 70, B: 70}
		plus.tint = mix(background, green, 15)
		plus.words = mix(background, green, 36)
		minus.tint = mix(background, red, 15)
		minus.words = mix(background, red, 36)
		band = mix(background, color.RGBA{R: 128, G: 128, B: 128}, 18)
	case background.IsDark():
		plus.tint = "48;5;22"
		plus.words = "48;5;28"
		minus.tint = "48;5;52"
		minus.words = "48;5;88"
		band = "48;5;237"
	default:
		plus.tint = "48;5;194"
		plus.words = "48;5;157"
		minus.tint = "48;5;224"
		minus.words = "48;5;217"
		band = "48;5;254"
	}
	return theme{added: plus, removed: minus, kept: {gutter: faint, quoted: quoted}, request: {tint: band}}
}

// mix returns a background with so many percent of a hue in it.
func mix(background color.Color, hue color.RGBA, percent uint32) style {
	channel := func(from uint32, to uint8) uint32 { return ((from>>8)*(100-percent) + uint32(to)*percent) / 100 }
	r, g, b, _ := background.RGBA()
	return style(fmt.Sprintf("48;2;%d;%d;%d", channel(r, hue.R), channel(g, hue.G), channel(b, hue.B)))
}

// lineStyles returns the style of each byte of each line.
func (t theme) lineStyles(lines []diffLine, language string) [][]style {
	const longestRun = 200
	styles := make([][]style, 0, len(lines))
	for rest := lines; len(rest) > 0; {
		// Lines with the same mark are read together, since a comment or a string may span them.
		var run []string
		for len(run) < min(len(rest), longestRun) && rest[len(run)].mark == rest[0].mark {
			run = append(run, rest[len(run)].text)
		}
		code := strings.Join(run, "\n") + "\n"
		colours := slices.Repeat([]style{t[rest[0].mark].text}, len(code))
		if colours[0] == plain {
			colourSyntax(colours, code, language, t[rest[0].mark].quoted)
		}
		for _, line := range run {
			styles, colours = append(styles, colours[:len(line)]), colours[len(line)+1:]
		}
		rest = rest[len(run):]
	}
	for i, spans := range changedWords(lines) {
		for _, span := range spans {
			for at := span.from; at < span.to; at++ {
				styles[i][at] = styles[i][at].with(t[lines[i].mark].words)
			}
		}
	}
	return styles
}
