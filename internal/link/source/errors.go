package source

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// statusError is a reply whose status is not a success.
type statusError struct {
	status int
	body   []byte
	// pause is how long the service asks to be left alone.
	pause time.Duration
}

var markup = regexp.MustCompile(`<[^<>]*>`)

func (e *statusError) Error() string {
	text := fmt.Sprintf("the service answers %d %s", e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized {
		text += " (check the token)"
	}
	reason := excerpt(e.body)
	for _, key := range []string{"reason", "detail", "message", "errors.0.message"} {
		found := gjson.GetBytes(e.body, key)
		if found.Type == gjson.String {
			reason = found.Str
		}
	}
	return strings.TrimSuffix(text+": "+reason, ": ")
}

// excerpt returns the words with which a page begins. It cuts no word, so that a token in it can still be found and hidden.
func excerpt(page []byte) string {
	const longest = 16 << 10
	if len(page) > longest {
		page = page[:1+bytes.LastIndexAny(page[:longest], " \n<>\"")]
	}
	return strings.Join(strings.Fields(string(markup.ReplaceAll(page, []byte(" ")))), " ")
}

func hasStatus(err error, status int) bool {
	var refusal *statusError
	return errors.As(err, &refusal) && refusal.status == status
}

// lasting marks a failure that the same request would meet again.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }
