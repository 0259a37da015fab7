package llm

import (
	"cmp"
	"math"
	"unicode/utf8"

	"bungyo/internal/event"
)

// bytesPerToken is the rate for ASCII, which suits code.
const bytesPerToken = 3.5

// EstimateBytes guesses how many bytes of code fit in this many tokens.
func EstimateBytes(tokens int) int { return int(float64(tokens) * bytesPerToken) }

// EstimateTokens guesses the size of text without a tokenizer. Each character beyond ASCII counts as a token.
func EstimateTokens(text string) int {
	ascii, other := 0, 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			ascii++
		} else {
			other++
		}
	}
	return int(math.Ceil(float64(ascii)/bytesPerToken)) + other
}

// ImageTokens estimates what images add to a prompt. Claude takes a token for each patch, which is more than others do.
func ImageTokens(images []event.Image) (tokens int) {
	const patchSide, most = 28, 5000
	patches := func(pixels int) int { return (pixels + patchSide - 1) / patchSide }
	for _, image := range images {
		tokens += cmp.Or(patches(image.Width)*patches(image.Height), most)
	}
	return tokens
}
