package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// minDaySlots is the number of hours in the day on which the clocks go forward.
const minDaySlots = 23

// clockLabels finds header cells that are a day's times, such as 00:30 to 24:00. It returns nil if there are none.
func clockLabels(header []string) *across {
	found := &across{timeHeader: "start time"}
	var seconds []int
	ranged := false
	for column, cell := range header {
		written, ok := parseClockCell(cell)
		if ok {
			found.columns = append(found.columns, column)
			found.labels = append(found.labels, cell)
			seconds = append(seconds, written.start.seconds)
			ranged = written.hasEnd
		}
	}
	if len(seconds) < minDaySlots {
		return nil
	}
	last := len(seconds) - 1
	if !ranged && seconds[0] > 0 && seconds[last]%daySeconds == 0 {
		found.timeHeader = "end time"
		found.labels[last] = "24:00"
	}
	return found
}

// slotLabel matches a slot's number with what stands around it, as in "he01", "Hour 2X", "H1Q4" or "1h".
var slotLabel = regexp.MustCompile(`^(\D*?)[ _.-]*(\d{1,3})(?:q([1-4])|[ _]?([abx*]?)|(h))$`)

// numberLabels finds header cells that number a day's slots from 0 or 1, or returns nil. Unless the
// layout is declared, any word before the numbers must refer to time, as "hour" does.
func numberLabels(header []string, declared bool) *across {
	var found *across
	var word string
	var first, previous int
	for column, cell := range header {
		ownWord, number, repeats := parseSlotLabel(cell)
		continues := found != nil && ownWord == word && (number == previous+1 || number == previous && repeats)
		if !continues {
			if found != nil && len(found.columns) >= minDaySlots {
				break
			}
			found = nil
			if number != 0 && number != 1 {
				continue
			}
			found = &across{}
			word = ownWord
			first = number
		}
		found.columns = append(found.columns, column)
		found.labels = append(found.labels, strconv.Itoa(number-first+1))
		previous = number
	}
	isAboutTime := word == "" || word == "h" || hasWord(word, slices.Concat(hourWords, periodWords))
	if found == nil || !isAboutTime && !declared {
		return nil
	}
	found.daySlots = slotsInDay(previous - first + 1)
	if found.daySlots == 0 {
		return nil
	}
	found.timeHeader = "period"
	if found.daySlots == 24 && namesEnd(word) {
		found.timeHeader = "hour ending"
	}
	return found
}

// parseSlotLabel splits a label into its word and its number, which is none if cell is not a label.
// repeats is set for the label of a repeated hour, such as "2X".
func parseSlotLabel(cell string) (word string, number int, repeats bool) {
	match := slotLabel.FindStringSubmatch(strings.ToLower(cell))
	if match == nil {
		return "", none, false
	}
	number, _ = strconv.Atoi(match[2])
	if match[3] != "" {
		quarter, _ := strconv.Atoi(match[3])
		number = (number-1)*4 + quarter
	}
	return match[1], number, match[4] != ""
}

// slotsInDay takes the number of slots in a day of 23, 24 or 25 hours, and returns the number in an
// ordinary day. It returns 0 if no day has that many.
func slotsInDay(slots int) int {
	for _, perHour := range []int{1, 2, 4, 6, 12} {
		if slots == 23*perHour || slots == 24*perHour || slots == 25*perHour {
			return 24 * perHour
		}
	}
	return 0
}
