package convex

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth bounds the nesting of brackets, signs and definitions.
const maxDepth = 100

var (
	// A token is a number, a name, a `name in backquotes`, a comparison or any other one character.
	tokenPattern = regexp.MustCompile("^(?:(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?|[\\pL_][\\pL\\pM\\pN_]*|`[^`]+`|[<>=]=|.)")
	spellings    = strings.NewReplacer("**", "^", "−", "-", "–", "-", "≤", "<=", "≥", ">=", "×", "*", "·", "*", "²", "^2")
)

// parser works out a formula as it reads it.
type parser struct {
	*compiler
	// token is the next one, and is empty at the end.
	token, rest string
}

func (c *compiler) newParser(formula string) *parser {
	p := &parser{compiler: c, rest: formula}
	if !strings.Contains(formula, "`") {
		p.rest = spellings.Replace(formula)
	}
	p.next()
	return p
}

func (c *compiler) parse(formula string) value {
	p := c.newParser(formula)
	v := p.sum()
	p.expect("", "an operator such as + or *")
	return v
}

// next returns the token and moves on.
func (p *parser) next() string {
	passed := p.token
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	p.token = tokenPattern.FindString(p.rest)
	p.rest = p.rest[len(p.token):]
	p.countWork(1)
	return passed
}

func (p *parser) accept(token string) bool {
	found := p.token == token
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(token, wanted string) {
	if !p.accept(token) {
		p.unexpected(wanted)
	}
}

func (p *parser) unexpected(wanted string) {
	if p.token == "" {
		refuse("ends where it needs %s", wanted)
	}
	refuse("needs %s before %.30q", wanted, p.token+p.rest)
}

// sum adds all its terms at once, so that a long one takes linear time.
func (p *parser) sum() value {
	terms := []value{p.product()}
	for p.token == "+" || p.token == "-" {
		terms = append(terms, p.product())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	total := terms[0]
	for _, term := range terms {
		total = p.pairwise(total, term, func(form, form) form { return form{} })
	}
	for i := range total.items {
		items := make([]form, len(terms))
		for k, term := range terms {
			items[k] = term.items[i%len(term.items)]
		}
		total.items[i] = p.add(items...)
	}
	return total
}

func (p *parser) product() value {
	v := p.signed()
	for {
		switch {
		case p.accept("*"):
			v = p.pairwise(v, p.signed(), p.multiply)
		case p.accept("/"):
			v = p.pairwise(v, p.signed(), p.divide)
		default:
			return v
		}
	}
}

func (p *parser) signed() value {
	defer p.descend()()
	switch {
	case p.accept("+"):
		return p.signed()
	case p.accept("-"):
		return p.pairwise(scalar(fixed(minusOne)), p.signed(), p.multiply)
	}
	v := p.operand()
	if p.accept("[") {
		i, err := strconv.Atoi(p.next())
		if err != nil || i < 1 || i > len(v.items) || v.columns > 0 {
			refuse("picks an item that its list does not have: items count from 1 to %d", len(v.items))
		}
		p.expect("]", `"]"`)
		v = scalar(v.items[i-1])
	}
	if p.accept("^") {
		return p.pairwise(v, p.signed(), p.raise)
	}
	return v
}

func (p *parser) operand() value {
	first, _ := utf8.DecodeRuneInString(p.token)
	switch {
	case p.accept("("):
		v := p.sum()
		p.expect(")", `")"`)
		return v
	case p.accept("["):
		return p.list(p.entries("]"))
	case first == '`' && len(p.token) > 1:
		return p.lookUp(strings.Trim(p.next(), "`"))
	case first == '_' || unicode.IsLetter(first):
		name := p.next()
		if p.accept("(") {
			return p.call(name, p.entries(")"))
		}
		return p.lookUp(name)
	}
	number, err := strconv.ParseFloat(p.token, 64)
	if err != nil {
		p.unexpected("a number or a name")
	}
	p.next()
	return scalar(p.number(number))
}

func (p *parser) entries(closing string) (entries []value) {
	for !p.accept(closing) {
		entries = append(entries, p.sum())
		if p.token != closing {
			p.expect(",", `"," or "`+closing+`"`)
		}
	}
	return entries
}

// comparisons reads a chain such as a <= b <= c, and gives each link as a difference that is at most, or equal to, 0.
func (p *parser) comparisons(link func(difference value, equal bool)) {
	left := p.sum()
	for links := 0; links == 0 || p.token != ""; links++ {
		if p.token == "" || !strings.ContainsAny(p.token[:1], "<>=") {
			p.unexpected("<=, >= or ==")
		}
		relation := p.next()[0]
		right := p.sum()
		if relation == '>' {
			link(p.pairwise(right, left, p.subtract), false)
		} else {
			link(p.pairwise(left, right, p.subtract), relation == '=')
		}
		left = right
	}
}
