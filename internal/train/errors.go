package train

import (
	"errors"
	"fmt"
)

// ErrTooLittleData marks the errors that more data would mend.
var ErrTooLittleData = errors.New("too little data")

// TooLittleData returns an error with that text which is an ErrTooLittleData.
func TooLittleData(format string, args ...any) error {
	return tooLittleData{fmt.Errorf(format, args...)}
}

type tooLittleData struct{ error }

func (tooLittleData) Is(target error) bool { return target == ErrTooLittleData }
