package learn

import (
	"github.com/edgerule/edgerule/internal/rule/model"
)

// Untrained returns the candidate for a rule that has nothing to learn or to validate.
func Untrained(method Method, name string, parts model.Parts) Candidate {
	finish := func(Run) (Fitted, error) { return Fitted{Parts: parts}, nil }
	return Candidate{Method: method, Name: name, Try: func(Run) (Trial, error) { return Trial{Finish: finish}, nil }}
}
