package isa

import (
	"regexp"
	"strconv"
	"strings"
)

var nvidiaRules = []rule{
	starts(Wait, `BAR$ B2R R2B MEMBAR DEPBAR LDGDEPBAR ERRBAR WARPSYNC WARPGROUP SYNCS FENCE CCTL NANOSLEEP ARRIVES UCGABAR CGAERRBAR`),
	starts(Other, `NOP YIELD PMTRIG BPT`),
	starts(Branch, `BRA BRX JMP JMX CALL? J?CAL RET EXIT KILL BREAK BRK BSSY BSYNC SSY SYNC$ PBK CONT PCNT PRET`),
	starts(Constant, `U?LDC`),
	starts(Local, `LDSM?$ STSM?$ ATOMS SHFL STAS REDAS`),
	starts(Matrix, `\w*MMA LDTM STTM`),
	starts(Memory, `LD ST ATOM REDG?$ TEX TLD TXD TXQ TMML SULD SUST SUATOM SURED UTMA UBLK`),
	starts(Scalar, `U S2UR CS2UR R2UR VOTEU`),
	starts(Vector, `.`),
}

var (
	sassInstruction = regexp.MustCompile(`^\s+/\*[0-9a-f]+\*/\s+(\{?\s*(?:@\S+\s+)?([A-Z][A-Z0-9_]*)[^;]*)`)
	sassPlace       = regexp.MustCompile(`"([^"]*)", line (\d+)`)
)

// SASS reads the output of "nvdisasm -c -gi" into a listing for each symbol. The main source file is the one whose path
// ends in mainName.
func SASS(text, mainName string) map[string]Listing {
	listings, classes := map[string]Listing{}, newClassifier(nvidiaRules)
	symbol, source, placing := "", 0, false
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch instruction := sassInstruction.FindStringSubmatch(line); {
		case len(words) == 0:
		case instruction != nil:
			text := strings.Join(strings.Fields(instruction[1]), " ")
			listings[symbol] = append(listings[symbol], Line{text, classes.of(instruction[2]), source})
			placing = false
		case words[0] == "//##": // a run of these goes from the innermost file outwards
			if !placing {
				source, placing = 0, true
			}
			for _, place := range sassPlace.FindAllStringSubmatch(line, -1) {
				if source == 0 && strings.HasSuffix(place[1], mainName) {
					source, _ = strconv.Atoi(place[2]) // 0 is no line
				}
			}
		case words[0] == ".section" && len(words) > 1:
			symbol, _, _ = strings.Cut(strings.TrimPrefix(words[1], ".text."), ",")
			source = 0
		case strings.HasSuffix(words[0], ":") && !strings.HasPrefix(words[0], ".text."):
			listings[symbol] = append(listings[symbol], label(strings.TrimSuffix(words[0], ":")))
		}
	}
	for symbol, listing := range listings {
		listings[symbol] = withoutPadding(listing)
	}
	return listings
}

// withoutPadding drops what follows the code and never runs: a jump to itself, and no-ops.
func withoutPadding(l Listing) Listing {
	for n := len(l); n > 0; n = len(l) {
		last := l[n-1]
		toItself := n > 1 && last.Text == "BRA `("+strings.TrimSuffix(l[n-2].Text, ":")+")"
		if last.Class != None && last.Text != "NOP" && !toItself {
			break
		}
		l = l[:n-1]
	}
	return l
}
