package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

func names(sheets []*sheet) string {
	var files []string
	for _, s := range sheets {
		files = append(files, s.name)
	}
	return fileList(files)
}

func fileList(files []string) string {
	if len(files) > 3 {
		return fmt.Sprintf("%s and %d other files", files[0], len(files)-1)
	}
	return strings.Join(files, ", ")
}

// quoted lists texts for a message.
func quoted(texts []string) string {
	const limit = 20
	var list []string
	for _, text := range texts[:min(len(texts), limit)] {
		list = append(list, strconv.Quote(clip(text)))
	}
	if len(texts) > limit {
		list = append(list, "...")
	}
	return strings.Join(list, ", ")
}

func clip(text string) string {
	const limit = 80
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}

func describeMoment(moment int64, zone *time.Location) string {
	return time.Unix(moment, 0).In(zone).Format("2006-01-02 15:04 MST")
}

func describeLength(seconds int64) string {
	switch {
	case seconds%daySeconds == 0 || seconds > 4*daySeconds:
		return phrase.Count(int((seconds+daySeconds/2)/daySeconds), "day", "days")
	case seconds%3600 == 0 || seconds > 4*3600:
		return fmt.Sprintf("%d h", (seconds+1800)/3600)
	case seconds >= 60:
		return fmt.Sprintf("%d min", (seconds+30)/60)
	}
	return fmt.Sprintf("%d s", seconds)
}

var plainWord = regexp.MustCompile(`^[\w=./:@+-]+$`)

// ShellWord quotes a suggested argument so that it can be pasted.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(safetext.Line(text), "'", `'\''`) + "'"
}
