package llm

import "unicode/utf8"

// EstimateTokens guesses the size of text without a tokenizer: 3.5 bytes a token
// for ASCII, which suits code, and a token for each other character.
func EstimateTokens(text string) int {
	ascii, other := 0, 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			ascii++
		} else {
			other++
		}
	}
	return (ascii*2+6)/7 + other
}
