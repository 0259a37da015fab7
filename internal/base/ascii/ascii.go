// Package ascii classifies single bytes, for scanners that do not decode their text.
package ascii

import "unicode/utf8"

// IsDigit reports whether c is 0 to 9.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsUpper reports whether c is A to Z.
func IsUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// IsLower reports whether c is a to z.
func IsLower(c byte) bool { return 'a' <= c && c <= 'z' }

// IsAlphanumeric reports whether c is a letter or a digit.
func IsAlphanumeric(c byte) bool { return IsLower(c) || IsUpper(c) || IsDigit(c) }

// InWord reports whether c can be part of a word: a letter, a digit, _ or any byte of a character beyond ASCII.
func InWord(c byte) bool { return IsAlphanumeric(c) || c == '_' || c >= utf8.RuneSelf }

// InIdentifier is [InWord] with $, which JavaScript and Java allow in names.
func InIdentifier(c byte) bool { return InWord(c) || c == '$' }
