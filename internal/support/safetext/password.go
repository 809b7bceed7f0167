package safetext

import "regexp"

// signIn matches user:password@, as in a URL. It is greedy, since a password may hold any character.
var signIn = regexp.MustCompile(`(://[^\s:/]*:).*@|([^\s:/"]:)[^\s/]\S*@`)

// WithoutPasswords hides the password of any URL in text. Call it before the text is cut short.
func WithoutPasswords(text string) string {
	return signIn.ReplaceAllString(text, "$1$2***@")
}
