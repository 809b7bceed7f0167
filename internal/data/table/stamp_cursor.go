package table

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// cursor parses a time from left to right. It is written by hand because trying layouts with
// time.Parse takes several times as long as the rest of reading a file.
type cursor struct {
	text string
	at   int
}

func (c *cursor) done() bool { return c.at == len(c.text) }

func (c *cursor) take(prefix string) bool {
	if !strings.HasPrefix(c.text[c.at:], prefix) {
		return false
	}
	c.at += len(prefix)
	return true
}

// oneOf takes one of the bytes in set, or returns 0.
func (c *cursor) oneOf(set string) byte {
	for i := 0; i < len(set) && c.at < len(c.text); i++ {
		if set[i] == c.text[c.at] {
			c.at++
			return set[i]
		}
	}
	return 0
}

// spaces also takes no-break spaces.
func (c *cursor) spaces() {
	for more := true; more && !c.done(); {
		more = c.oneOf(" ") != 0 || c.text[c.at] >= 0x80 && (c.take("\u00a0") || c.take("\u202f"))
	}
}

func (c *cursor) number() (value, digits int) {
	for ; !c.done() && isDigit(c.text[c.at]) && digits < 9; digits++ {
		value = value*10 + int(c.text[c.at]-'0')
		c.at++
	}
	return value, digits
}

func (c *cursor) word() string {
	rest := c.text[c.at:]
	end := strings.IndexFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) })
	if end >= 0 {
		rest = rest[:end]
	}
	c.at += len(rest)
	return rest
}

func (c *cursor) rangeMark() bool {
	found := c.oneOf("-/") != 0 || c.take("–") || c.take("to ") || c.take("bis ")
	c.spaces()
	return found
}

func (c *cursor) stamp(s *stamp) bool {
	if !c.date(s) {
		return false
	}
	attempt := *c
	attempt.oneOf("Tt,_")
	attempt.spaces()
	attempt.take("at ")
	if attempt.clock(&s.clock) {
		*c = attempt
	} else {
		s.clock = clock{}
		c.spaces()
	}
	return s.year >= 1900 && s.year < 2200
}

func (c *cursor) date(s *stamp) bool {
	c.oneOf("'")
	if !c.done() && !isDigit(c.text[c.at]) {
		return c.dateFromWord(s)
	}
	first, firstDigits := c.number()
	if firstDigits == 8 && strings.HasPrefix(c.text[c.at:], "T") {
		s.year = first / 10000
		s.month = first / 100 % 100
		s.day = first % 100
		return true
	}
	mark := c.oneOf("-/.")
	if firstDigits == 4 && c.oneOf("Ww") != 0 {
		return c.week(s, first)
	}
	if firstDigits <= 2 && mark == 0 {
		c.ordinal()
	}
	c.spaces()
	second, secondDigits := c.number()
	if secondDigits == 0 { // 5 Jan 2024, 05-Jan-24 or 2024-Jan-05
		s.month = c.monthName()
		s.day = first
		if firstDigits == 4 {
			s.year = first
			s.day, _ = c.number()
			return s.month > 0
		}
		return s.month > 0 && firstDigits <= 2 && c.year(s)
	}
	if mark == 0 || secondDigits > 2 || c.oneOf("-/.") != mark {
		return false
	}
	if firstDigits == 4 {
		day, digits := c.number()
		s.year = first
		s.month = second
		s.day = day
		return digits == 1 || digits == 2
	}
	c.spaces()
	s.day = first
	s.month = second
	s.swappable = true
	s.dotted = mark == '.'
	return firstDigits <= 2 && c.year(s)
}

// week reads the number of an ISO week, as in 2024-W05, and gives its Monday.
func (c *cursor) week(s *stamp, year int) bool {
	week, _ := c.number()
	inFirstWeek := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	sinceMonday := (int(inFirstWeek.Weekday()) + 6) % 7
	monday := inFirstWeek.AddDate(0, 0, 7*(week-1)-sinceMonday)
	s.year = monday.Year()
	s.month = int(monday.Month())
	s.day = monday.Day()
	_, actual := monday.ISOWeek()
	return actual == week
}

// dateFromWord reads "Jan 5, 2024", or a weekday and then any date.
func (c *cursor) dateFromWord(s *stamp) bool {
	attempt := *c
	if slices.Contains(weekdayNames, strings.ToLower(attempt.word())) && c.at < 2 {
		attempt.oneOf(".")
		attempt.oneOf(",")
		attempt.spaces()
		*c = attempt
		return c.date(s)
	}
	s.month = c.monthName()
	if s.month == 0 {
		return false
	}
	day, digits := c.number()
	c.ordinal()
	c.oneOf(",-/")
	c.spaces()
	s.day = day
	return digits > 0 && digits <= 2 && c.year(s)
}

func (c *cursor) ordinal() bool {
	return c.take("st") || c.take("nd") || c.take("rd") || c.take("th")
}

func (c *cursor) monthName() int {
	month := monthNames[strings.ToLower(c.word())]
	c.oneOf(".")
	c.oneOf(",-/")
	c.spaces()
	return month
}

func (c *cursor) year(s *stamp) bool {
	year, digits := c.number()
	s.shortYear = digits == 2
	if s.shortYear {
		year = 1970 + (year+30)%100
	}
	s.year = year
	return digits == 2 || digits == 4
}

func (c *cursor) clock(k *clock) bool {
	hour, digits := c.number()
	var minute, second int
	complete := true
	compact := c.at > digits && c.text[c.at-digits-1] == 'T'
	switch {
	case digits == 6 && compact:
		second = hour % 100
		minute = hour / 100 % 100
		hour /= 10000
	case digits == 4 && compact:
		minute = hour % 100
		hour /= 100
	case digits == 0 || digits > 2:
		return false
	case c.oneOf(":") != 0 || c.at > digits && c.oneOf(".") != 0:
		minute, digits = c.number()
		if digits != 2 {
			return false
		}
		if c.oneOf(":.") != 0 {
			second, _ = c.number()
			if c.oneOf(".,") != 0 {
				c.number()
			}
		}
	default:
		complete = compact // otherwise an hour alone needs AM or PM
	}
	half, hasHalf := c.halfOfDay()
	if hasHalf {
		if hour > 12 {
			return false
		}
		hour = hour%12 + half
		complete = true
	}
	k.hasClock = true
	k.seconds = hour*3600 + minute*60 + second
	return complete && minute < 60 && second < 60 && k.seconds <= daySeconds && c.zone(k)
}

func (c *cursor) halfOfDay() (hours int, ok bool) {
	attempt := *c
	attempt.spaces()
	half := attempt.oneOf("aApP")
	attempt.oneOf(".")
	if half == 0 || attempt.oneOf("mM") == 0 {
		return 0, false
	}
	attempt.oneOf(".")
	*c = attempt
	if half == 'p' || half == 'P' {
		return 12, true
	}
	return 0, true
}

// zone reads what may follow a clock: Z, +01:00, UTC+1, (CEST) and their like.
func (c *cursor) zone(k *clock) bool {
	c.spaces()
	if c.done() {
		return true
	}
	attempt := *c
	bracketed := attempt.oneOf("(") != 0
	name := attempt.word()
	offset, known := zoneOffsets[strings.ToUpper(name)]
	switch {
	case known:
		k.hasOffset = true
		k.offset = offset * 3600
	case len(name) >= 3 && len(name) <= 5 && name == strings.ToUpper(name):
		k.zoneName = name
	case name != "" && name != "Uhr":
		return !bracketed // a word such as "to", which starts a range's end
	}
	attempt.offset(k)
	if bracketed && attempt.oneOf(")") == 0 {
		return false
	}
	attempt.spaces()
	*c = attempt
	return true
}

func (c *cursor) offset(k *clock) {
	attempt := *c
	sign := attempt.oneOf("+-")
	hours, digits := attempt.number()
	minutes := 0
	if digits == 4 {
		minutes = hours % 100
		hours /= 100
	} else if attempt.oneOf(":") != 0 {
		minutes, _ = attempt.number()
	}
	// 09:00-10:00 is a range, not an offset, unless seconds or a T show that the format is ISO 8601.
	before := c.text[:c.at]
	isRange := sign == '-' && !k.hasOffset && digits != 4 && strings.Count(before, ":") < 2 && !strings.Contains(before, "T")
	if sign == 0 || digits == 0 || hours > 14 || minutes%15 != 0 || isRange || attempt.oneOf(":./") != 0 {
		return
	}
	k.hasOffset = true
	k.offset = hours*3600 + minutes*60
	if sign == '-' {
		k.offset = -k.offset
	}
	*c = attempt
}
