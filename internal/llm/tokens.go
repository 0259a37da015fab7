package llm

import (
	"math"
	"unicode/utf8"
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
