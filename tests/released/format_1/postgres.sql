SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dvflow;
CREATE SCHEMA errors;
CREATE SCHEMA landing;
CREATE SCHEMA legacy;
CREATE SCHEMA marts;
CREATE SCHEMA raw;
CREATE SCHEMA staging;
CREATE SCHEMA vault;
CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA dvflow;
COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';
CREATE FUNCTION dvflow.is_json(input text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
    RETURN CAST(input AS JSONB) IS NOT NULL;
EXCEPTION WHEN data_exception THEN
    RETURN FALSE;
END
$$;
CREATE FUNCTION dvflow.sha1(input text) RETURNS bytea
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN dvflow.digest(input, 'sha1'::text);
CREATE FUNCTION dvflow.try_float(input text) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (abs((input)::numeric) < 0.0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000024703282292062328) THEN (0)::double precision WHEN (abs((input)::numeric) < '179769313486231580000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric) THEN (input)::double precision ELSE NULL::double precision END;
CREATE FUNCTION dvflow.upper_letters(business_key text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
    SELECT STRING_AGG(COALESCE(CAST('{"a": "A", "b": "B", "c": "C", "d": "D", "e": "E", "f": "F", "g": "G", "h": "H", "i": "I", "j": "J", "k": "K", "l": "L", "m": "M", "n": "N", "o": "O", "p": "P", "q": "Q", "r": "R", "s": "S", "t": "T", "u": "U", "v": "V", "w": "W", "x": "X", "y": "Y", "z": "Z", "µ": "Μ", "ß": "SS", "à": "À", "á": "Á", "â": "Â", "ã": "Ã", "ä": "Ä", "å": "Å", "æ": "Æ", "ç": "Ç", "è": "È", "é": "É", "ê": "Ê", "ë": "Ë", "ì": "Ì", "í": "Í", "î": "Î", "ï": "Ï", "ð": "Ð", "ñ": "Ñ", "ò": "Ò", "ó": "Ó", "ô": "Ô", "õ": "Õ", "ö": "Ö", "ø": "Ø", "ù": "Ù", "ú": "Ú", "û": "Û", "ü": "Ü", "ý": "Ý", "þ": "Þ", "ÿ": "Ÿ", "ā": "Ā", "ă": "Ă", "ą": "Ą", "ć": "Ć", "ĉ": "Ĉ", "ċ": "Ċ", "č": "Č", "ď": "Ď", "đ": "Đ", "ē": "Ē", "ĕ": "Ĕ", "ė": "Ė", "ę": "Ę", "ě": "Ě", "ĝ": "Ĝ", "ğ": "Ğ", "ġ": "Ġ", "ģ": "Ģ", "ĥ": "Ĥ", "ħ": "Ħ", "ĩ": "Ĩ", "ī": "Ī", "ĭ": "Ĭ", "į": "Į", "ı": "I", "ĳ": "Ĳ", "ĵ": "Ĵ", "ķ": "Ķ", "ĺ": "Ĺ", "ļ": "Ļ", "ľ": "Ľ", "ŀ": "Ŀ", "ł": "Ł", "ń": "Ń", "ņ": "Ņ", "ň": "Ň", "ŉ": "ʼN", "ŋ": "Ŋ", "ō": "Ō", "ŏ": "Ŏ", "ő": "Ő", "œ": "Œ", "ŕ": "Ŕ", "ŗ": "Ŗ", "ř": "Ř", "ś": "Ś", "ŝ": "Ŝ", "ş": "Ş", "š": "Š", "ţ": "Ţ", "ť": "Ť", "ŧ": "Ŧ", "ũ": "Ũ", "ū": "Ū", "ŭ": "Ŭ", "ů": "Ů", "ű": "Ű", "ų": "Ų", "ŵ": "Ŵ", "ŷ": "Ŷ", "ź": "Ź", "ż": "Ż", "ž": "Ž", "ſ": "S", "ƀ": "Ƀ", "ƃ": "Ƃ", "ƅ": "Ƅ", "ƈ": "Ƈ", "ƌ": "Ƌ", "ƒ": "Ƒ", "ƕ": "Ƕ", "ƙ": "Ƙ", "ƚ": "Ƚ", "ƞ": "Ƞ", "ơ": "Ơ", "ƣ": "Ƣ", "ƥ": "Ƥ", "ƨ": "Ƨ", "ƭ": "Ƭ", "ư": "Ư", "ƴ": "Ƴ", "ƶ": "Ƶ", "ƹ": "Ƹ", "ƽ": "Ƽ", "ƿ": "Ƿ", "ǅ": "Ǆ", "ǆ": "Ǆ", "ǈ": "Ǉ", "ǉ": "Ǉ", "ǋ": "Ǌ", "ǌ": "Ǌ", "ǎ": "Ǎ", "ǐ": "Ǐ", "ǒ": "Ǒ", "ǔ": "Ǔ", "ǖ": "Ǖ", "ǘ": "Ǘ", "ǚ": "Ǚ", "ǜ": "Ǜ", "ǝ": "Ǝ", "ǟ": "Ǟ", "ǡ": "Ǡ", "ǣ": "Ǣ", "ǥ": "Ǥ", "ǧ": "Ǧ", "ǩ": "Ǩ", "ǫ": "Ǫ", "ǭ": "Ǭ", "ǯ": "Ǯ", "ǰ": "J̌", "ǲ": "Ǳ", "ǳ": "Ǳ", "ǵ": "Ǵ", "ǹ": "Ǹ", "ǻ": "Ǻ", "ǽ": "Ǽ", "ǿ": "Ǿ", "ȁ": "Ȁ", "ȃ": "Ȃ", "ȅ": "Ȅ", "ȇ": "Ȇ", "ȉ": "Ȉ", "ȋ": "Ȋ", "ȍ": "Ȍ", "ȏ": "Ȏ", "ȑ": "Ȑ", "ȓ": "Ȓ", "ȕ": "Ȕ", "ȗ": "Ȗ", "ș": "Ș", "ț": "Ț", "ȝ": "Ȝ", "ȟ": "Ȟ", "ȣ": "Ȣ", "ȥ": "Ȥ", "ȧ": "Ȧ", "ȩ": "Ȩ", "ȫ": "Ȫ", "ȭ": "Ȭ", "ȯ": "Ȯ", "ȱ": "Ȱ", "ȳ": "Ȳ", "ȼ": "Ȼ", "ȿ": "Ȿ", "ɀ": "Ɀ", "ɂ": "Ɂ", "ɇ": "Ɇ", "ɉ": "Ɉ", "ɋ": "Ɋ", "ɍ": "Ɍ", "ɏ": "Ɏ", "ɐ": "Ɐ", "ɑ": "Ɑ", "ɒ": "Ɒ", "ɓ": "Ɓ", "ɔ": "Ɔ", "ɖ": "Ɖ", "ɗ": "Ɗ", "ə": "Ə", "ɛ": "Ɛ", "ɜ": "Ɜ", "ɠ": "Ɠ", "ɡ": "Ɡ", "ɣ": "Ɣ", "ɥ": "Ɥ", "ɦ": "Ɦ", "ɨ": "Ɨ", "ɩ": "Ɩ", "ɪ": "Ɪ", "ɫ": "Ɫ", "ɬ": "Ɬ", "ɯ": "Ɯ", "ɱ": "Ɱ", "ɲ": "Ɲ", "ɵ": "Ɵ", "ɽ": "Ɽ", "ʀ": "Ʀ", "ʂ": "Ʂ", "ʃ": "Ʃ", "ʇ": "Ʇ", "ʈ": "Ʈ", "ʉ": "Ʉ", "ʊ": "Ʊ", "ʋ": "Ʋ", "ʌ": "Ʌ", "ʒ": "Ʒ", "ʝ": "Ʝ", "ʞ": "Ʞ", "ͅ": "Ι", "ͱ": "Ͱ", "ͳ": "Ͳ", "ͷ": "Ͷ", "ͻ": "Ͻ", "ͼ": "Ͼ", "ͽ": "Ͽ", "ΐ": "Ϊ́", "ά": "Ά", "έ": "Έ", "ή": "Ή", "ί": "Ί", "ΰ": "Ϋ́", "α": "Α", "β": "Β", "γ": "Γ", "δ": "Δ", "ε": "Ε", "ζ": "Ζ", "η": "Η", "θ": "Θ", "ι": "Ι", "κ": "Κ", "λ": "Λ", "μ": "Μ", "ν": "Ν", "ξ": "Ξ", "ο": "Ο", "π": "Π", "ρ": "Ρ", "ς": "Σ", "σ": "Σ", "τ": "Τ", "υ": "Υ", "φ": "Φ", "χ": "Χ", "ψ": "Ψ", "ω": "Ω", "ϊ": "Ϊ", "ϋ": "Ϋ", "ό": "Ό", "ύ": "Ύ", "ώ": "Ώ", "ϐ": "Β", "ϑ": "Θ", "ϕ": "Φ", "ϖ": "Π", "ϗ": "Ϗ", "ϙ": "Ϙ", "ϛ": "Ϛ", "ϝ": "Ϝ", "ϟ": "Ϟ", "ϡ": "Ϡ", "ϣ": "Ϣ", "ϥ": "Ϥ", "ϧ": "Ϧ", "ϩ": "Ϩ", "ϫ": "Ϫ", "ϭ": "Ϭ", "ϯ": "Ϯ", "ϰ": "Κ", "ϱ": "Ρ", "ϲ": "Ϲ", "ϳ": "Ϳ", "ϵ": "Ε", "ϸ": "Ϸ", "ϻ": "Ϻ", "а": "А", "б": "Б", "в": "В", "г": "Г", "д": "Д", "е": "Е", "ж": "Ж", "з": "З", "и": "И", "й": "Й", "к": "К", "л": "Л", "м": "М", "н": "Н", "о": "О", "п": "П", "р": "Р", "с": "С", "т": "Т", "у": "У", "ф": "Ф", "х": "Х", "ц": "Ц", "ч": "Ч", "ш": "Ш", "щ": "Щ", "ъ": "Ъ", "ы": "Ы", "ь": "Ь", "э": "Э", "ю": "Ю", "я": "Я", "ѐ": "Ѐ", "ё": "Ё", "ђ": "Ђ", "ѓ": "Ѓ", "є": "Є", "ѕ": "Ѕ", "і": "І", "ї": "Ї", "ј": "Ј", "љ": "Љ", "њ": "Њ", "ћ": "Ћ", "ќ": "Ќ", "ѝ": "Ѝ", "ў": "Ў", "џ": "Џ", "ѡ": "Ѡ", "ѣ": "Ѣ", "ѥ": "Ѥ", "ѧ": "Ѧ", "ѩ": "Ѩ", "ѫ": "Ѫ", "ѭ": "Ѭ", "ѯ": "Ѯ", "ѱ": "Ѱ", "ѳ": "Ѳ", "ѵ": "Ѵ", "ѷ": "Ѷ", "ѹ": "Ѹ", "ѻ": "Ѻ", "ѽ": "Ѽ", "ѿ": "Ѿ", "ҁ": "Ҁ", "ҋ": "Ҋ", "ҍ": "Ҍ", "ҏ": "Ҏ", "ґ": "Ґ", "ғ": "Ғ", "ҕ": "Ҕ", "җ": "Җ", "ҙ": "Ҙ", "қ": "Қ", "ҝ": "Ҝ", "ҟ": "Ҟ", "ҡ": "Ҡ", "ң": "Ң", "ҥ": "Ҥ", "ҧ": "Ҧ", "ҩ": "Ҩ", "ҫ": "Ҫ", "ҭ": "Ҭ", "ү": "Ү", "ұ": "Ұ", "ҳ": "Ҳ", "ҵ": "Ҵ", "ҷ": "Ҷ", "ҹ": "Ҹ", "һ": "Һ", "ҽ": "Ҽ", "ҿ": "Ҿ", "ӂ": "Ӂ", "ӄ": "Ӄ", "ӆ": "Ӆ", "ӈ": "Ӈ", "ӊ": "Ӊ", "ӌ": "Ӌ", "ӎ": "Ӎ", "ӏ": "Ӏ", "ӑ": "Ӑ", "ӓ": "Ӓ", "ӕ": "Ӕ", "ӗ": "Ӗ", "ә": "Ә", "ӛ": "Ӛ", "ӝ": "Ӝ", "ӟ": "Ӟ", "ӡ": "Ӡ", "ӣ": "Ӣ", "ӥ": "Ӥ", "ӧ": "Ӧ", "ө": "Ө", "ӫ": "Ӫ", "ӭ": "Ӭ", "ӯ": "Ӯ", "ӱ": "Ӱ", "ӳ": "Ӳ", "ӵ": "Ӵ", "ӷ": "Ӷ", "ӹ": "Ӹ", "ӻ": "Ӻ", "ӽ": "Ӽ", "ӿ": "Ӿ", "ԁ": "Ԁ", "ԃ": "Ԃ", "ԅ": "Ԅ", "ԇ": "Ԇ", "ԉ": "Ԉ", "ԋ": "Ԋ", "ԍ": "Ԍ", "ԏ": "Ԏ", "ԑ": "Ԑ", "ԓ": "Ԓ", "ԕ": "Ԕ", "ԗ": "Ԗ", "ԙ": "Ԙ", "ԛ": "Ԛ", "ԝ": "Ԝ", "ԟ": "Ԟ", "ԡ": "Ԡ", "ԣ": "Ԣ", "ԥ": "Ԥ", "ԧ": "Ԧ", "ԩ": "Ԩ", "ԫ": "Ԫ", "ԭ": "Ԭ", "ԯ": "Ԯ", "ա": "Ա", "բ": "Բ", "գ": "Գ", "դ": "Դ", "ե": "Ե", "զ": "Զ", "է": "Է", "ը": "Ը", "թ": "Թ", "ժ": "Ժ", "ի": "Ի", "լ": "Լ", "խ": "Խ", "ծ": "Ծ", "կ": "Կ", "հ": "Հ", "ձ": "Ձ", "ղ": "Ղ", "ճ": "Ճ", "մ": "Մ", "յ": "Յ", "ն": "Ն", "շ": "Շ", "ո": "Ո", "չ": "Չ", "պ": "Պ", "ջ": "Ջ", "ռ": "Ռ", "ս": "Ս", "վ": "Վ", "տ": "Տ", "ր": "Ր", "ց": "Ց", "ւ": "Ւ", "փ": "Փ", "ք": "Ք", "օ": "Օ", "ֆ": "Ֆ", "և": "ԵՒ", "ა": "Ა", "ბ": "Ბ", "გ": "Გ", "დ": "Დ", "ე": "Ე", "ვ": "Ვ", "ზ": "Ზ", "თ": "Თ", "ი": "Ი", "კ": "Კ", "ლ": "Ლ", "მ": "Მ", "ნ": "Ნ", "ო": "Ო", "პ": "Პ", "ჟ": "Ჟ", "რ": "Რ", "ს": "Ს", "ტ": "Ტ", "უ": "Უ", "ფ": "Ფ", "ქ": "Ქ", "ღ": "Ღ", "ყ": "Ყ", "შ": "Შ", "ჩ": "Ჩ", "ც": "Ც", "ძ": "Ძ", "წ": "Წ", "ჭ": "Ჭ", "ხ": "Ხ", "ჯ": "Ჯ", "ჰ": "Ჰ", "ჱ": "Ჱ", "ჲ": "Ჲ", "ჳ": "Ჳ", "ჴ": "Ჴ", "ჵ": "Ჵ", "ჶ": "Ჶ", "ჷ": "Ჷ", "ჸ": "Ჸ", "ჹ": "Ჹ", "ჺ": "Ჺ", "ჽ": "Ჽ", "ჾ": "Ჾ", "ჿ": "Ჿ", "ᏸ": "Ᏸ", "ᏹ": "Ᏹ", "ᏺ": "Ᏺ", "ᏻ": "Ᏻ", "ᏼ": "Ᏼ", "ᏽ": "Ᏽ", "ᲀ": "В", "ᲁ": "Д", "ᲂ": "О", "ᲃ": "С", "ᲄ": "Т", "ᲅ": "Т", "ᲆ": "Ъ", "ᲇ": "Ѣ", "ᲈ": "Ꙋ", "ᵹ": "Ᵹ", "ᵽ": "Ᵽ", "ᶎ": "Ᶎ", "ḁ": "Ḁ", "ḃ": "Ḃ", "ḅ": "Ḅ", "ḇ": "Ḇ", "ḉ": "Ḉ", "ḋ": "Ḋ", "ḍ": "Ḍ", "ḏ": "Ḏ", "ḑ": "Ḑ", "ḓ": "Ḓ", "ḕ": "Ḕ", "ḗ": "Ḗ", "ḙ": "Ḙ", "ḛ": "Ḛ", "ḝ": "Ḝ", "ḟ": "Ḟ", "ḡ": "Ḡ", "ḣ": "Ḣ", "ḥ": "Ḥ", "ḧ": "Ḧ", "ḩ": "Ḩ", "ḫ": "Ḫ", "ḭ": "Ḭ", "ḯ": "Ḯ", "ḱ": "Ḱ", "ḳ": "Ḳ", "ḵ": "Ḵ", "ḷ": "Ḷ", "ḹ": "Ḹ", "ḻ": "Ḻ", "ḽ": "Ḽ", "ḿ": "Ḿ", "ṁ": "Ṁ", "ṃ": "Ṃ", "ṅ": "Ṅ", "ṇ": "Ṇ", "ṉ": "Ṉ", "ṋ": "Ṋ", "ṍ": "Ṍ", "ṏ": "Ṏ", "ṑ": "Ṑ", "ṓ": "Ṓ", "ṕ": "Ṕ", "ṗ": "Ṗ", "ṙ": "Ṙ", "ṛ": "Ṛ", "ṝ": "Ṝ", "ṟ": "Ṟ", "ṡ": "Ṡ", "ṣ": "Ṣ", "ṥ": "Ṥ", "ṧ": "Ṧ", "ṩ": "Ṩ", "ṫ": "Ṫ", "ṭ": "Ṭ", "ṯ": "Ṯ", "ṱ": "Ṱ", "ṳ": "Ṳ", "ṵ": "Ṵ", "ṷ": "Ṷ", "ṹ": "Ṹ", "ṻ": "Ṻ", "ṽ": "Ṽ", "ṿ": "Ṿ", "ẁ": "Ẁ", "ẃ": "Ẃ", "ẅ": "Ẅ", "ẇ": "Ẇ", "ẉ": "Ẉ", "ẋ": "Ẋ", "ẍ": "Ẍ", "ẏ": "Ẏ", "ẑ": "Ẑ", "ẓ": "Ẓ", "ẕ": "Ẕ", "ẖ": "H̱", "ẗ": "T̈", "ẘ": "W̊", "ẙ": "Y̊", "ẚ": "Aʾ", "ẛ": "Ṡ", "ạ": "Ạ", "ả": "Ả", "ấ": "Ấ", "ầ": "Ầ", "ẩ": "Ẩ", "ẫ": "Ẫ", "ậ": "Ậ", "ắ": "Ắ", "ằ": "Ằ", "ẳ": "Ẳ", "ẵ": "Ẵ", "ặ": "Ặ", "ẹ": "Ẹ", "ẻ": "Ẻ", "ẽ": "Ẽ", "ế": "Ế", "ề": "Ề", "ể": "Ể", "ễ": "Ễ", "ệ": "Ệ", "ỉ": "Ỉ", "ị": "Ị", "ọ": "Ọ", "ỏ": "Ỏ", "ố": "Ố", "ồ": "Ồ", "ổ": "Ổ", "ỗ": "Ỗ", "ộ": "Ộ", "ớ": "Ớ", "ờ": "Ờ", "ở": "Ở", "ỡ": "Ỡ", "ợ": "Ợ", "ụ": "Ụ", "ủ": "Ủ", "ứ": "Ứ", "ừ": "Ừ", "ử": "Ử", "ữ": "Ữ", "ự": "Ự", "ỳ": "Ỳ", "ỵ": "Ỵ", "ỷ": "Ỷ", "ỹ": "Ỹ", "ỻ": "Ỻ", "ỽ": "Ỽ", "ỿ": "Ỿ", "ἀ": "Ἀ", "ἁ": "Ἁ", "ἂ": "Ἂ", "ἃ": "Ἃ", "ἄ": "Ἄ", "ἅ": "Ἅ", "ἆ": "Ἆ", "ἇ": "Ἇ", "ἐ": "Ἐ", "ἑ": "Ἑ", "ἒ": "Ἒ", "ἓ": "Ἓ", "ἔ": "Ἔ", "ἕ": "Ἕ", "ἠ": "Ἠ", "ἡ": "Ἡ", "ἢ": "Ἢ", "ἣ": "Ἣ", "ἤ": "Ἤ", "ἥ": "Ἥ", "ἦ": "Ἦ", "ἧ": "Ἧ", "ἰ": "Ἰ", "ἱ": "Ἱ", "ἲ": "Ἲ", "ἳ": "Ἳ", "ἴ": "Ἴ", "ἵ": "Ἵ", "ἶ": "Ἶ", "ἷ": "Ἷ", "ὀ": "Ὀ", "ὁ": "Ὁ", "ὂ": "Ὂ", "ὃ": "Ὃ", "ὄ": "Ὄ", "ὅ": "Ὅ", "ὐ": "Υ̓", "ὑ": "Ὑ", "ὒ": "Υ̓̀", "ὓ": "Ὓ", "ὔ": "Υ̓́", "ὕ": "Ὕ", "ὖ": "Υ̓͂", "ὗ": "Ὗ", "ὠ": "Ὠ", "ὡ": "Ὡ", "ὢ": "Ὢ", "ὣ": "Ὣ", "ὤ": "Ὤ", "ὥ": "Ὥ", "ὦ": "Ὦ", "ὧ": "Ὧ", "ὰ": "Ὰ", "ά": "Ά", "ὲ": "Ὲ", "έ": "Έ", "ὴ": "Ὴ", "ή": "Ή", "ὶ": "Ὶ", "ί": "Ί", "ὸ": "Ὸ", "ό": "Ό", "ὺ": "Ὺ", "ύ": "Ύ", "ὼ": "Ὼ", "ώ": "Ώ", "ᾀ": "ἈΙ", "ᾁ": "ἉΙ", "ᾂ": "ἊΙ", "ᾃ": "ἋΙ", "ᾄ": "ἌΙ", "ᾅ": "ἍΙ", "ᾆ": "ἎΙ", "ᾇ": "ἏΙ", "ᾈ": "ἈΙ", "ᾉ": "ἉΙ", "ᾊ": "ἊΙ", "ᾋ": "ἋΙ", "ᾌ": "ἌΙ", "ᾍ": "ἍΙ", "ᾎ": "ἎΙ", "ᾏ": "ἏΙ", "ᾐ": "ἨΙ", "ᾑ": "ἩΙ", "ᾒ": "ἪΙ", "ᾓ": "ἫΙ", "ᾔ": "ἬΙ", "ᾕ": "ἭΙ", "ᾖ": "ἮΙ", "ᾗ": "ἯΙ", "ᾘ": "ἨΙ", "ᾙ": "ἩΙ", "ᾚ": "ἪΙ", "ᾛ": "ἫΙ", "ᾜ": "ἬΙ", "ᾝ": "ἭΙ", "ᾞ": "ἮΙ", "ᾟ": "ἯΙ", "ᾠ": "ὨΙ", "ᾡ": "ὩΙ", "ᾢ": "ὪΙ", "ᾣ": "ὫΙ", "ᾤ": "ὬΙ", "ᾥ": "ὭΙ", "ᾦ": "ὮΙ", "ᾧ": "ὯΙ", "ᾨ": "ὨΙ", "ᾩ": "ὩΙ", "ᾪ": "ὪΙ", "ᾫ": "ὫΙ", "ᾬ": "ὬΙ", "ᾭ": "ὭΙ", "ᾮ": "ὮΙ", "ᾯ": "ὯΙ", "ᾰ": "Ᾰ", "ᾱ": "Ᾱ", "ᾲ": "ᾺΙ", "ᾳ": "ΑΙ", "ᾴ": "ΆΙ", "ᾶ": "Α͂", "ᾷ": "Α͂Ι", "ᾼ": "ΑΙ", "ι": "Ι", "ῂ": "ῊΙ", "ῃ": "ΗΙ", "ῄ": "ΉΙ", "ῆ": "Η͂", "ῇ": "Η͂Ι", "ῌ": "ΗΙ", "ῐ": "Ῐ", "ῑ": "Ῑ", "ῒ": "Ϊ̀", "ΐ": "Ϊ́", "ῖ": "Ι͂", "ῗ": "Ϊ͂", "ῠ": "Ῠ", "ῡ": "Ῡ", "ῢ": "Ϋ̀", "ΰ": "Ϋ́", "ῤ": "Ρ̓", "ῥ": "Ῥ", "ῦ": "Υ͂", "ῧ": "Ϋ͂", "ῲ": "ῺΙ", "ῳ": "ΩΙ", "ῴ": "ΏΙ", "ῶ": "Ω͂", "ῷ": "Ω͂Ι", "ῼ": "ΩΙ", "ⅎ": "Ⅎ", "ⅰ": "Ⅰ", "ⅱ": "Ⅱ", "ⅲ": "Ⅲ", "ⅳ": "Ⅳ", "ⅴ": "Ⅴ", "ⅵ": "Ⅵ", "ⅶ": "Ⅶ", "ⅷ": "Ⅷ", "ⅸ": "Ⅸ", "ⅹ": "Ⅹ", "ⅺ": "Ⅺ", "ⅻ": "Ⅻ", "ⅼ": "Ⅼ", "ⅽ": "Ⅽ", "ⅾ": "Ⅾ", "ⅿ": "Ⅿ", "ↄ": "Ↄ", "ⓐ": "Ⓐ", "ⓑ": "Ⓑ", "ⓒ": "Ⓒ", "ⓓ": "Ⓓ", "ⓔ": "Ⓔ", "ⓕ": "Ⓕ", "ⓖ": "Ⓖ", "ⓗ": "Ⓗ", "ⓘ": "Ⓘ", "ⓙ": "Ⓙ", "ⓚ": "Ⓚ", "ⓛ": "Ⓛ", "ⓜ": "Ⓜ", "ⓝ": "Ⓝ", "ⓞ": "Ⓞ", "ⓟ": "Ⓟ", "ⓠ": "Ⓠ", "ⓡ": "Ⓡ", "ⓢ": "Ⓢ", "ⓣ": "Ⓣ", "ⓤ": "Ⓤ", "ⓥ": "Ⓥ", "ⓦ": "Ⓦ", "ⓧ": "Ⓧ", "ⓨ": "Ⓨ", "ⓩ": "Ⓩ", "ⰰ": "Ⰰ", "ⰱ": "Ⰱ", "ⰲ": "Ⰲ", "ⰳ": "Ⰳ", "ⰴ": "Ⰴ", "ⰵ": "Ⰵ", "ⰶ": "Ⰶ", "ⰷ": "Ⰷ", "ⰸ": "Ⰸ", "ⰹ": "Ⰹ", "ⰺ": "Ⰺ", "ⰻ": "Ⰻ", "ⰼ": "Ⰼ", "ⰽ": "Ⰽ", "ⰾ": "Ⰾ", "ⰿ": "Ⰿ", "ⱀ": "Ⱀ", "ⱁ": "Ⱁ", "ⱂ": "Ⱂ", "ⱃ": "Ⱃ", "ⱄ": "Ⱄ", "ⱅ": "Ⱅ", "ⱆ": "Ⱆ", "ⱇ": "Ⱇ", "ⱈ": "Ⱈ", "ⱉ": "Ⱉ", "ⱊ": "Ⱊ", "ⱋ": "Ⱋ", "ⱌ": "Ⱌ", "ⱍ": "Ⱍ", "ⱎ": "Ⱎ", "ⱏ": "Ⱏ", "ⱐ": "Ⱐ", "ⱑ": "Ⱑ", "ⱒ": "Ⱒ", "ⱓ": "Ⱓ", "ⱔ": "Ⱔ", "ⱕ": "Ⱕ", "ⱖ": "Ⱖ", "ⱗ": "Ⱗ", "ⱘ": "Ⱘ", "ⱙ": "Ⱙ", "ⱚ": "Ⱚ", "ⱛ": "Ⱛ", "ⱜ": "Ⱜ", "ⱝ": "Ⱝ", "ⱞ": "Ⱞ", "ⱟ": "Ⱟ", "ⱡ": "Ⱡ", "ⱥ": "Ⱥ", "ⱦ": "Ⱦ", "ⱨ": "Ⱨ", "ⱪ": "Ⱪ", "ⱬ": "Ⱬ", "ⱳ": "Ⱳ", "ⱶ": "Ⱶ", "ⲁ": "Ⲁ", "ⲃ": "Ⲃ", "ⲅ": "Ⲅ", "ⲇ": "Ⲇ", "ⲉ": "Ⲉ", "ⲋ": "Ⲋ", "ⲍ": "Ⲍ", "ⲏ": "Ⲏ", "ⲑ": "Ⲑ", "ⲓ": "Ⲓ", "ⲕ": "Ⲕ", "ⲗ": "Ⲗ", "ⲙ": "Ⲙ", "ⲛ": "Ⲛ", "ⲝ": "Ⲝ", "ⲟ": "Ⲟ", "ⲡ": "Ⲡ", "ⲣ": "Ⲣ", "ⲥ": "Ⲥ", "ⲧ": "Ⲧ", "ⲩ": "Ⲩ", "ⲫ": "Ⲫ", "ⲭ": "Ⲭ", "ⲯ": "Ⲯ", "ⲱ": "Ⲱ", "ⲳ": "Ⲳ", "ⲵ": "Ⲵ", "ⲷ": "Ⲷ", "ⲹ": "Ⲹ", "ⲻ": "Ⲻ", "ⲽ": "Ⲽ", "ⲿ": "Ⲿ", "ⳁ": "Ⳁ", "ⳃ": "Ⳃ", "ⳅ": "Ⳅ", "ⳇ": "Ⳇ", "ⳉ": "Ⳉ", "ⳋ": "Ⳋ", "ⳍ": "Ⳍ", "ⳏ": "Ⳏ", "ⳑ": "Ⳑ", "ⳓ": "Ⳓ", "ⳕ": "Ⳕ", "ⳗ": "Ⳗ", "ⳙ": "Ⳙ", "ⳛ": "Ⳛ", "ⳝ": "Ⳝ", "ⳟ": "Ⳟ", "ⳡ": "Ⳡ", "ⳣ": "Ⳣ", "ⳬ": "Ⳬ", "ⳮ": "Ⳮ", "ⳳ": "Ⳳ", "ⴀ": "Ⴀ", "ⴁ": "Ⴁ", "ⴂ": "Ⴂ", "ⴃ": "Ⴃ", "ⴄ": "Ⴄ", "ⴅ": "Ⴅ", "ⴆ": "Ⴆ", "ⴇ": "Ⴇ", "ⴈ": "Ⴈ", "ⴉ": "Ⴉ", "ⴊ": "Ⴊ", "ⴋ": "Ⴋ", "ⴌ": "Ⴌ", "ⴍ": "Ⴍ", "ⴎ": "Ⴎ", "ⴏ": "Ⴏ", "ⴐ": "Ⴐ", "ⴑ": "Ⴑ", "ⴒ": "Ⴒ", "ⴓ": "Ⴓ", "ⴔ": "Ⴔ", "ⴕ": "Ⴕ", "ⴖ": "Ⴖ", "ⴗ": "Ⴗ", "ⴘ": "Ⴘ", "ⴙ": "Ⴙ", "ⴚ": "Ⴚ", "ⴛ": "Ⴛ", "ⴜ": "Ⴜ", "ⴝ": "Ⴝ", "ⴞ": "Ⴞ", "ⴟ": "Ⴟ", "ⴠ": "Ⴠ", "ⴡ": "Ⴡ", "ⴢ": "Ⴢ", "ⴣ": "Ⴣ", "ⴤ": "Ⴤ", "ⴥ": "Ⴥ", "ⴧ": "Ⴧ", "ⴭ": "Ⴭ", "ꙁ": "Ꙁ", "ꙃ": "Ꙃ", "ꙅ": "Ꙅ", "ꙇ": "Ꙇ", "ꙉ": "Ꙉ", "ꙋ": "Ꙋ", "ꙍ": "Ꙍ", "ꙏ": "Ꙏ", "ꙑ": "Ꙑ", "ꙓ": "Ꙓ", "ꙕ": "Ꙕ", "ꙗ": "Ꙗ", "ꙙ": "Ꙙ", "ꙛ": "Ꙛ", "ꙝ": "Ꙝ", "ꙟ": "Ꙟ", "ꙡ": "Ꙡ", "ꙣ": "Ꙣ", "ꙥ": "Ꙥ", "ꙧ": "Ꙧ", "ꙩ": "Ꙩ", "ꙫ": "Ꙫ", "ꙭ": "Ꙭ", "ꚁ": "Ꚁ", "ꚃ": "Ꚃ", "ꚅ": "Ꚅ", "ꚇ": "Ꚇ", "ꚉ": "Ꚉ", "ꚋ": "Ꚋ", "ꚍ": "Ꚍ", "ꚏ": "Ꚏ", "ꚑ": "Ꚑ", "ꚓ": "Ꚓ", "ꚕ": "Ꚕ", "ꚗ": "Ꚗ", "ꚙ": "Ꚙ", "ꚛ": "Ꚛ", "ꜣ": "Ꜣ", "ꜥ": "Ꜥ", "ꜧ": "Ꜧ", "ꜩ": "Ꜩ", "ꜫ": "Ꜫ", "ꜭ": "Ꜭ", "ꜯ": "Ꜯ", "ꜳ": "Ꜳ", "ꜵ": "Ꜵ", "ꜷ": "Ꜷ", "ꜹ": "Ꜹ", "ꜻ": "Ꜻ", "ꜽ": "Ꜽ", "ꜿ": "Ꜿ", "ꝁ": "Ꝁ", "ꝃ": "Ꝃ", "ꝅ": "Ꝅ", "ꝇ": "Ꝇ", "ꝉ": "Ꝉ", "ꝋ": "Ꝋ", "ꝍ": "Ꝍ", "ꝏ": "Ꝏ", "ꝑ": "Ꝑ", "ꝓ": "Ꝓ", "ꝕ": "Ꝕ", "ꝗ": "Ꝗ", "ꝙ": "Ꝙ", "ꝛ": "Ꝛ", "ꝝ": "Ꝝ", "ꝟ": "Ꝟ", "ꝡ": "Ꝡ", "ꝣ": "Ꝣ", "ꝥ": "Ꝥ", "ꝧ": "Ꝧ", "ꝩ": "Ꝩ", "ꝫ": "Ꝫ", "ꝭ": "Ꝭ", "ꝯ": "Ꝯ", "ꝺ": "Ꝺ", "ꝼ": "Ꝼ", "ꝿ": "Ꝿ", "ꞁ": "Ꞁ", "ꞃ": "Ꞃ", "ꞅ": "Ꞅ", "ꞇ": "Ꞇ", "ꞌ": "Ꞌ", "ꞑ": "Ꞑ", "ꞓ": "Ꞓ", "ꞔ": "Ꞔ", "ꞗ": "Ꞗ", "ꞙ": "Ꞙ", "ꞛ": "Ꞛ", "ꞝ": "Ꞝ", "ꞟ": "Ꞟ", "ꞡ": "Ꞡ", "ꞣ": "Ꞣ", "ꞥ": "Ꞥ", "ꞧ": "Ꞧ", "ꞩ": "Ꞩ", "ꞵ": "Ꞵ", "ꞷ": "Ꞷ", "ꞹ": "Ꞹ", "ꞻ": "Ꞻ", "ꞽ": "Ꞽ", "ꞿ": "Ꞿ", "ꟁ": "Ꟁ", "ꟃ": "Ꟃ", "ꟈ": "Ꟈ", "ꟊ": "Ꟊ", "ꟑ": "Ꟑ", "ꟗ": "Ꟗ", "ꟙ": "Ꟙ", "ꟶ": "Ꟶ", "ꭓ": "Ꭓ", "ꭰ": "Ꭰ", "ꭱ": "Ꭱ", "ꭲ": "Ꭲ", "ꭳ": "Ꭳ", "ꭴ": "Ꭴ", "ꭵ": "Ꭵ", "ꭶ": "Ꭶ", "ꭷ": "Ꭷ", "ꭸ": "Ꭸ", "ꭹ": "Ꭹ", "ꭺ": "Ꭺ", "ꭻ": "Ꭻ", "ꭼ": "Ꭼ", "ꭽ": "Ꭽ", "ꭾ": "Ꭾ", "ꭿ": "Ꭿ", "ꮀ": "Ꮀ", "ꮁ": "Ꮁ", "ꮂ": "Ꮂ", "ꮃ": "Ꮃ", "ꮄ": "Ꮄ", "ꮅ": "Ꮅ", "ꮆ": "Ꮆ", "ꮇ": "Ꮇ", "ꮈ": "Ꮈ", "ꮉ": "Ꮉ", "ꮊ": "Ꮊ", "ꮋ": "Ꮋ", "ꮌ": "Ꮌ", "ꮍ": "Ꮍ", "ꮎ": "Ꮎ", "ꮏ": "Ꮏ", "ꮐ": "Ꮐ", "ꮑ": "Ꮑ", "ꮒ": "Ꮒ", "ꮓ": "Ꮓ", "ꮔ": "Ꮔ", "ꮕ": "Ꮕ", "ꮖ": "Ꮖ", "ꮗ": "Ꮗ", "ꮘ": "Ꮘ", "ꮙ": "Ꮙ", "ꮚ": "Ꮚ", "ꮛ": "Ꮛ", "ꮜ": "Ꮜ", "ꮝ": "Ꮝ", "ꮞ": "Ꮞ", "ꮟ": "Ꮟ", "ꮠ": "Ꮠ", "ꮡ": "Ꮡ", "ꮢ": "Ꮢ", "ꮣ": "Ꮣ", "ꮤ": "Ꮤ", "ꮥ": "Ꮥ", "ꮦ": "Ꮦ", "ꮧ": "Ꮧ", "ꮨ": "Ꮨ", "ꮩ": "Ꮩ", "ꮪ": "Ꮪ", "ꮫ": "Ꮫ", "ꮬ": "Ꮬ", "ꮭ": "Ꮭ", "ꮮ": "Ꮮ", "ꮯ": "Ꮯ", "ꮰ": "Ꮰ", "ꮱ": "Ꮱ", "ꮲ": "Ꮲ", "ꮳ": "Ꮳ", "ꮴ": "Ꮴ", "ꮵ": "Ꮵ", "ꮶ": "Ꮶ", "ꮷ": "Ꮷ", "ꮸ": "Ꮸ", "ꮹ": "Ꮹ", "ꮺ": "Ꮺ", "ꮻ": "Ꮻ", "ꮼ": "Ꮼ", "ꮽ": "Ꮽ", "ꮾ": "Ꮾ", "ꮿ": "Ꮿ", "ﬀ": "FF", "ﬁ": "FI", "ﬂ": "FL", "ﬃ": "FFI", "ﬄ": "FFL", "ﬅ": "ST", "ﬆ": "ST", "ﬓ": "ՄՆ", "ﬔ": "ՄԵ", "ﬕ": "ՄԻ", "ﬖ": "ՎՆ", "ﬗ": "ՄԽ", "ａ": "Ａ", "ｂ": "Ｂ", "ｃ": "Ｃ", "ｄ": "Ｄ", "ｅ": "Ｅ", "ｆ": "Ｆ", "ｇ": "Ｇ", "ｈ": "Ｈ", "ｉ": "Ｉ", "ｊ": "Ｊ", "ｋ": "Ｋ", "ｌ": "Ｌ", "ｍ": "Ｍ", "ｎ": "Ｎ", "ｏ": "Ｏ", "ｐ": "Ｐ", "ｑ": "Ｑ", "ｒ": "Ｒ", "ｓ": "Ｓ", "ｔ": "Ｔ", "ｕ": "Ｕ", "ｖ": "Ｖ", "ｗ": "Ｗ", "ｘ": "Ｘ", "ｙ": "Ｙ", "ｚ": "Ｚ", "𐐨": "𐐀", "𐐩": "𐐁", "𐐪": "𐐂", "𐐫": "𐐃", "𐐬": "𐐄", "𐐭": "𐐅", "𐐮": "𐐆", "𐐯": "𐐇", "𐐰": "𐐈", "𐐱": "𐐉", "𐐲": "𐐊", "𐐳": "𐐋", "𐐴": "𐐌", "𐐵": "𐐍", "𐐶": "𐐎", "𐐷": "𐐏", "𐐸": "𐐐", "𐐹": "𐐑", "𐐺": "𐐒", "𐐻": "𐐓", "𐐼": "𐐔", "𐐽": "𐐕", "𐐾": "𐐖", "𐐿": "𐐗", "𐑀": "𐐘", "𐑁": "𐐙", "𐑂": "𐐚", "𐑃": "𐐛", "𐑄": "𐐜", "𐑅": "𐐝", "𐑆": "𐐞", "𐑇": "𐐟", "𐑈": "𐐠", "𐑉": "𐐡", "𐑊": "𐐢", "𐑋": "𐐣", "𐑌": "𐐤", "𐑍": "𐐥", "𐑎": "𐐦", "𐑏": "𐐧", "𐓘": "𐒰", "𐓙": "𐒱", "𐓚": "𐒲", "𐓛": "𐒳", "𐓜": "𐒴", "𐓝": "𐒵", "𐓞": "𐒶", "𐓟": "𐒷", "𐓠": "𐒸", "𐓡": "𐒹", "𐓢": "𐒺", "𐓣": "𐒻", "𐓤": "𐒼", "𐓥": "𐒽", "𐓦": "𐒾", "𐓧": "𐒿", "𐓨": "𐓀", "𐓩": "𐓁", "𐓪": "𐓂", "𐓫": "𐓃", "𐓬": "𐓄", "𐓭": "𐓅", "𐓮": "𐓆", "𐓯": "𐓇", "𐓰": "𐓈", "𐓱": "𐓉", "𐓲": "𐓊", "𐓳": "𐓋", "𐓴": "𐓌", "𐓵": "𐓍", "𐓶": "𐓎", "𐓷": "𐓏", "𐓸": "𐓐", "𐓹": "𐓑", "𐓺": "𐓒", "𐓻": "𐓓", "𐖗": "𐕰", "𐖘": "𐕱", "𐖙": "𐕲", "𐖚": "𐕳", "𐖛": "𐕴", "𐖜": "𐕵", "𐖝": "𐕶", "𐖞": "𐕷", "𐖟": "𐕸", "𐖠": "𐕹", "𐖡": "𐕺", "𐖣": "𐕼", "𐖤": "𐕽", "𐖥": "𐕾", "𐖦": "𐕿", "𐖧": "𐖀", "𐖨": "𐖁", "𐖩": "𐖂", "𐖪": "𐖃", "𐖫": "𐖄", "𐖬": "𐖅", "𐖭": "𐖆", "𐖮": "𐖇", "𐖯": "𐖈", "𐖰": "𐖉", "𐖱": "𐖊", "𐖳": "𐖌", "𐖴": "𐖍", "𐖵": "𐖎", "𐖶": "𐖏", "𐖷": "𐖐", "𐖸": "𐖑", "𐖹": "𐖒", "𐖻": "𐖔", "𐖼": "𐖕", "𐳀": "𐲀", "𐳁": "𐲁", "𐳂": "𐲂", "𐳃": "𐲃", "𐳄": "𐲄", "𐳅": "𐲅", "𐳆": "𐲆", "𐳇": "𐲇", "𐳈": "𐲈", "𐳉": "𐲉", "𐳊": "𐲊", "𐳋": "𐲋", "𐳌": "𐲌", "𐳍": "𐲍", "𐳎": "𐲎", "𐳏": "𐲏", "𐳐": "𐲐", "𐳑": "𐲑", "𐳒": "𐲒", "𐳓": "𐲓", "𐳔": "𐲔", "𐳕": "𐲕", "𐳖": "𐲖", "𐳗": "𐲗", "𐳘": "𐲘", "𐳙": "𐲙", "𐳚": "𐲚", "𐳛": "𐲛", "𐳜": "𐲜", "𐳝": "𐲝", "𐳞": "𐲞", "𐳟": "𐲟", "𐳠": "𐲠", "𐳡": "𐲡", "𐳢": "𐲢", "𐳣": "𐲣", "𐳤": "𐲤", "𐳥": "𐲥", "𐳦": "𐲦", "𐳧": "𐲧", "𐳨": "𐲨", "𐳩": "𐲩", "𐳪": "𐲪", "𐳫": "𐲫", "𐳬": "𐲬", "𐳭": "𐲭", "𐳮": "𐲮", "𐳯": "𐲯", "𐳰": "𐲰", "𐳱": "𐲱", "𐳲": "𐲲", "𑣀": "𑢠", "𑣁": "𑢡", "𑣂": "𑢢", "𑣃": "𑢣", "𑣄": "𑢤", "𑣅": "𑢥", "𑣆": "𑢦", "𑣇": "𑢧", "𑣈": "𑢨", "𑣉": "𑢩", "𑣊": "𑢪", "𑣋": "𑢫", "𑣌": "𑢬", "𑣍": "𑢭", "𑣎": "𑢮", "𑣏": "𑢯", "𑣐": "𑢰", "𑣑": "𑢱", "𑣒": "𑢲", "𑣓": "𑢳", "𑣔": "𑢴", "𑣕": "𑢵", "𑣖": "𑢶", "𑣗": "𑢷", "𑣘": "𑢸", "𑣙": "𑢹", "𑣚": "𑢺", "𑣛": "𑢻", "𑣜": "𑢼", "𑣝": "𑢽", "𑣞": "𑢾", "𑣟": "𑢿", "𖹠": "𖹀", "𖹡": "𖹁", "𖹢": "𖹂", "𖹣": "𖹃", "𖹤": "𖹄", "𖹥": "𖹅", "𖹦": "𖹆", "𖹧": "𖹇", "𖹨": "𖹈", "𖹩": "𖹉", "𖹪": "𖹊", "𖹫": "𖹋", "𖹬": "𖹌", "𖹭": "𖹍", "𖹮": "𖹎", "𖹯": "𖹏", "𖹰": "𖹐", "𖹱": "𖹑", "𖹲": "𖹒", "𖹳": "𖹓", "𖹴": "𖹔", "𖹵": "𖹕", "𖹶": "𖹖", "𖹷": "𖹗", "𖹸": "𖹘", "𖹹": "𖹙", "𖹺": "𖹚", "𖹻": "𖹛", "𖹼": "𖹜", "𖹽": "𖹝", "𖹾": "𖹞", "𖹿": "𖹟", "𞤢": "𞤀", "𞤣": "𞤁", "𞤤": "𞤂", "𞤥": "𞤃", "𞤦": "𞤄", "𞤧": "𞤅", "𞤨": "𞤆", "𞤩": "𞤇", "𞤪": "𞤈", "𞤫": "𞤉", "𞤬": "𞤊", "𞤭": "𞤋", "𞤮": "𞤌", "𞤯": "𞤍", "𞤰": "𞤎", "𞤱": "𞤏", "𞤲": "𞤐", "𞤳": "𞤑", "𞤴": "𞤒", "𞤵": "𞤓", "𞤶": "𞤔", "𞤷": "𞤕", "𞤸": "𞤖", "𞤹": "𞤗", "𞤺": "𞤘", "𞤻": "𞤙", "𞤼": "𞤚", "𞤽": "𞤛", "𞤾": "𞤜", "𞤿": "𞤝", "𞥀": "𞤞", "𞥁": "𞤟", "𞥂": "𞤠", "𞥃": "𞤡"}' AS JSONB) ->> letter, letter), '' ORDER BY place)
    FROM UNNEST(STRING_TO_ARRAY(business_key, NULL)) WITH ORDINALITY AS letters (letter, place)
$$;
CREATE FUNCTION dvflow.upper_key(business_key text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (octet_length(business_key) = length(business_key)) THEN (upper((business_key COLLATE "C")) COLLATE "default") ELSE dvflow.upper_letters(business_key) END;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dvflow.alerts (
    source text NOT NULL,
    channel text NOT NULL,
    kind text NOT NULL,
    finding text NOT NULL,
    sent_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.arrivals (
    source text NOT NULL,
    arrival_id bigint NOT NULL,
    path text NOT NULL,
    status text NOT NULL,
    run_id text NOT NULL,
    seen_at timestamp without time zone NOT NULL,
    signature text,
    digest text,
    applied_timestamp timestamp without time zone,
    delivery_id bigint,
    reason text,
    held_under text
);
CREATE TABLE dvflow.consumed (
    unit_id text NOT NULL,
    delivery_id bigint NOT NULL,
    load_number bigint NOT NULL
);
CREATE TABLE dvflow.dedups (
    name text NOT NULL,
    version text NOT NULL,
    fingerprint text NOT NULL,
    rows_seen bigint NOT NULL,
    raw_rows bigint NOT NULL,
    refreshes bigint NOT NULL,
    declared_seam timestamp without time zone,
    seam timestamp without time zone,
    as_of timestamp without time zone,
    covered_to timestamp without time zone,
    frontier timestamp without time zone,
    finished_at timestamp without time zone,
    refresh_mode text,
    state text
);
CREATE VIEW dvflow.dedup_health AS
 SELECT dedups.name,
    dedups.version,
    dedups.seam,
    dedups.as_of,
    dedups.covered_to,
    dedups.finished_at,
    dedups.raw_rows,
    dedups.refreshes,
    dedups.refresh_mode,
    dedups.state,
    EXTRACT(epoch FROM ((clock_timestamp() AT TIME ZONE 'UTC'::text) - dedups.as_of)) AS seconds_behind
   FROM dvflow.dedups;
CREATE TABLE dvflow.deliveries (
    source text NOT NULL,
    delivery_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    kind text NOT NULL,
    path text,
    digest text,
    applied_from timestamp without time zone,
    applied_to timestamp without time zone,
    rows_read bigint NOT NULL,
    rows_accepted bigint NOT NULL,
    rows_trapped bigint NOT NULL,
    header text,
    distinct_keys text,
    reason text,
    load_id text NOT NULL,
    run_id text NOT NULL,
    user_id text NOT NULL,
    landed_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.deployments (
    source text NOT NULL,
    revision bigint NOT NULL,
    fingerprint text NOT NULL,
    definition text NOT NULL,
    deployed_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.format (
    format_version bigint NOT NULL,
    hashing text NOT NULL
);
CREATE TABLE dvflow.gaps (
    source text NOT NULL,
    applied_to timestamp without time zone NOT NULL,
    last_delivery_id bigint NOT NULL,
    recalled_by text NOT NULL,
    reason text NOT NULL,
    noted_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.loads (
    unit_id text NOT NULL,
    load_number bigint NOT NULL,
    target text NOT NULL,
    load_id text NOT NULL,
    run_id text NOT NULL,
    load_timestamp timestamp without time zone NOT NULL,
    finished_at timestamp without time zone NOT NULL,
    deliveries bigint NOT NULL,
    rows_read bigint NOT NULL,
    rows_inserted bigint NOT NULL,
    query_id text
);
CREATE TABLE dvflow.refreshes (
    name text NOT NULL,
    fingerprint text NOT NULL,
    marks text,
    written_to timestamp without time zone
);
CREATE TABLE dvflow.seen_branches (
    dv_fingerprint bytea NOT NULL,
    dv_copies bigint NOT NULL,
    dv_arrival_id bigint NOT NULL
);
CREATE TABLE dvflow.seen_events (
    dv_fingerprint bytea NOT NULL,
    dv_copies bigint NOT NULL,
    dv_arrival_id bigint NOT NULL
);
CREATE TABLE dvflow.seen_payments (
    dv_fingerprint bytea NOT NULL,
    dv_copies bigint NOT NULL,
    dv_arrival_id bigint NOT NULL
);
CREATE TABLE dvflow.settlements (
    source text NOT NULL,
    reject_id text NOT NULL,
    delivery_id bigint NOT NULL
);
CREATE TABLE dvflow.snapshots (
    source text NOT NULL,
    delivery_id bigint NOT NULL,
    applied_timestamp timestamp without time zone NOT NULL,
    is_complete boolean NOT NULL
);
CREATE TABLE dvflow.turns (
    target text NOT NULL,
    turn bigint NOT NULL
);
CREATE TABLE errors.rej_accounts (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    account_no text,
    owner text,
    signers text,
    product text
);
CREATE VIEW errors.err_accounts_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.account_no,
    r.owner,
    r.signers,
    r.product
   FROM ((((errors.rej_accounts r
     JOIN dvflow.deliveries o ON (((o.source = 'accounts'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'accounts'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'accounts'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'accounts'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_accounts AS
 SELECT err_accounts_history.dv_reject_id,
    err_accounts_history.error_code,
    err_accounts_history.error_reason,
    err_accounts_history.dv_applied_timestamp,
    err_accounts_history.dv_path,
    err_accounts_history.dv_delivery_id,
    err_accounts_history.dv_origin_id,
    err_accounts_history.dv_row_number,
    err_accounts_history.dv_surplus,
    err_accounts_history.account_no,
    err_accounts_history.owner,
    err_accounts_history.signers,
    err_accounts_history.product
   FROM errors.err_accounts_history
  WHERE (err_accounts_history.dv_outcome = 'open'::text);
CREATE TABLE errors.rej_branches (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    code text,
    line text,
    phone text,
    listed_at text
);
CREATE VIEW errors.err_branches_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.code,
    r.line,
    r.phone,
    r.listed_at
   FROM ((((errors.rej_branches r
     JOIN dvflow.deliveries o ON (((o.source = 'branches'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'branches'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'branches'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'branches'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_branches AS
 SELECT err_branches_history.dv_reject_id,
    err_branches_history.error_code,
    err_branches_history.error_reason,
    err_branches_history.dv_applied_timestamp,
    err_branches_history.dv_path,
    err_branches_history.dv_delivery_id,
    err_branches_history.dv_origin_id,
    err_branches_history.dv_row_number,
    err_branches_history.dv_surplus,
    err_branches_history.code,
    err_branches_history.line,
    err_branches_history.phone,
    err_branches_history.listed_at
   FROM errors.err_branches_history
  WHERE (err_branches_history.dv_outcome = 'open'::text);
CREATE TABLE errors.rej_customers (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    id text,
    name text,
    email text,
    credit text,
    city text
);
CREATE VIEW errors.err_customers_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.id,
    r.name,
    r.city,
    r.email,
    r.credit
   FROM ((((errors.rej_customers r
     JOIN dvflow.deliveries o ON (((o.source = 'customers'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'customers'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'customers'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'customers'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_customers AS
 SELECT err_customers_history.dv_reject_id,
    err_customers_history.error_code,
    err_customers_history.error_reason,
    err_customers_history.dv_applied_timestamp,
    err_customers_history.dv_path,
    err_customers_history.dv_delivery_id,
    err_customers_history.dv_origin_id,
    err_customers_history.dv_row_number,
    err_customers_history.dv_surplus,
    err_customers_history.id,
    err_customers_history.name,
    err_customers_history.city,
    err_customers_history.email,
    err_customers_history.credit
   FROM errors.err_customers_history
  WHERE (err_customers_history.dv_outcome = 'open'::text);
CREATE TABLE errors.rej_events (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    body text,
    happened_at text,
    sent_at text,
    who text,
    dv_object text,
    dv_event_code text,
    dv_event_id text
);
CREATE VIEW errors.err_events_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.body,
    r.happened_at,
    r.sent_at,
    r.who,
    r.dv_object,
    r.dv_event_code,
    r.dv_event_id
   FROM ((((errors.rej_events r
     JOIN dvflow.deliveries o ON (((o.source = 'events'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'events'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'events'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'events'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_events AS
 SELECT err_events_history.dv_reject_id,
    err_events_history.error_code,
    err_events_history.error_reason,
    err_events_history.dv_applied_timestamp,
    err_events_history.dv_path,
    err_events_history.dv_delivery_id,
    err_events_history.dv_origin_id,
    err_events_history.dv_row_number,
    err_events_history.dv_surplus,
    err_events_history.body,
    err_events_history.happened_at,
    err_events_history.sent_at,
    err_events_history.who,
    err_events_history.dv_object,
    err_events_history.dv_event_code,
    err_events_history.dv_event_id
   FROM errors.err_events_history
  WHERE (err_events_history.dv_outcome = 'open'::text);
CREATE TABLE errors.rej_payments (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    payment_no text,
    payer text,
    payee text,
    amount text,
    booked_at text
);
CREATE VIEW errors.err_payments_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.payment_no,
    r.payer,
    r.payee,
    r.amount,
    r.booked_at
   FROM ((((errors.rej_payments r
     JOIN dvflow.deliveries o ON (((o.source = 'payments'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'payments'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'payments'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'payments'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_payments AS
 SELECT err_payments_history.dv_reject_id,
    err_payments_history.error_code,
    err_payments_history.error_reason,
    err_payments_history.dv_applied_timestamp,
    err_payments_history.dv_path,
    err_payments_history.dv_delivery_id,
    err_payments_history.dv_origin_id,
    err_payments_history.dv_row_number,
    err_payments_history.dv_surplus,
    err_payments_history.payment_no,
    err_payments_history.payer,
    err_payments_history.payee,
    err_payments_history.amount,
    err_payments_history.booked_at
   FROM errors.err_payments_history
  WHERE (err_payments_history.dv_outcome = 'open'::text);
CREATE TABLE landing.accounts (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    account_no text,
    owner text,
    signers text,
    product text
);
CREATE TABLE landing.branches (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    code text,
    line bigint,
    phone text,
    listed_at timestamp without time zone
);
CREATE TABLE landing.customers (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    id text,
    name text,
    email text,
    credit numeric(8,2),
    city text
);
CREATE TABLE landing.events (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    body text,
    happened_at timestamp without time zone,
    sent_at timestamp without time zone,
    who text,
    dv_object text,
    dv_event_code text,
    dv_event_id text
);
CREATE TABLE landing.payments (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    payment_no text,
    payer text,
    payee text,
    amount bigint,
    booked_at timestamp without time zone
);
CREATE TABLE legacy.h_branch (
    dv_hashkey_hub_branch bytea NOT NULL,
    branch_bk text NOT NULL,
    dv_collisioncode text NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE legacy.l_signing (
    dv_hashkey_lnk_signing bytea NOT NULL,
    dv_hashkey_hub_account bytea NOT NULL,
    dv_hashkey_hub_customer_signer bytea NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE legacy.s_terms (
    dv_hashkey_hub_account bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    product_name text,
    signers text
);
CREATE TABLE marts.brg_owners (
    dv_hashkey_hub_account bytea,
    dv_snapshot_timestamp timestamp without time zone,
    dv_hashkey_lnk_ownership bytea,
    dv_hashkey_hub_customer bytea
);
CREATE TABLE marts.dt_customer_stream_view_page (
    dv_hashkey_hub_customer bytea,
    customer_id text,
    dv_collisioncode text,
    dv_applied_timestamp timestamp without time zone,
    dv_sid bigint,
    activity text,
    activity_id text,
    anonymous_customer_id text,
    feature_json jsonb,
    revenue_impact numeric(18,2),
    link text,
    activity_occurrence bigint,
    activity_previous_at timestamp without time zone,
    activity_repeated_at timestamp without time zone,
    activity_count bigint
);
CREATE TABLE marts.dt_customer_stream_visits (
    dv_hashkey_hub_customer bytea,
    customer_id text,
    dv_collisioncode text,
    dv_applied_timestamp timestamp without time zone,
    dv_sid bigint,
    activity text,
    activity_id text,
    anonymous_customer_id text,
    feature_json jsonb,
    revenue_impact numeric(18,2),
    link text,
    activity_occurrence bigint,
    activity_previous_at timestamp without time zone,
    activity_repeated_at timestamp without time zone,
    activity_count bigint,
    views_before bigint
);
CREATE TABLE marts.pit_customer (
    dv_hashkey_hub_customer bytea,
    dv_snapshot_timestamp timestamp without time zone,
    sat_profile_hashkey bytea,
    sat_profile_applied_timestamp timestamp without time zone,
    sat_profile_load_timestamp timestamp without time zone,
    sat_bv_rating_hashkey bytea,
    sat_bv_rating_applied_timestamp timestamp without time zone,
    sat_bv_rating_load_timestamp timestamp without time zone
);
CREATE TABLE raw.branches (
    code text,
    line bigint,
    phone text,
    listed_at timestamp without time zone
);
CREATE VIEW raw.clicks_dedup_covered_to AS
 SELECT dedups.covered_to,
    dedups.finished_at
   FROM dvflow.dedups
  WHERE ((dedups.name = 'clicks'::text) AND (dedups.covered_to IS NOT NULL));
CREATE TABLE raw.clicks_raw (
    _id bigint,
    _ingested_at timestamp without time zone,
    visitor text,
    page text,
    _is_duplicate boolean,
    _dedup_finished_at timestamp without time zone
);
CREATE VIEW raw.clicks AS
 SELECT r._id,
    r._ingested_at,
    r.visitor,
    r.page,
    false AS _is_duplicate,
    r._dedup_finished_at
   FROM (( SELECT clicks_raw._id,
            clicks_raw._ingested_at,
            clicks_raw.visitor,
            clicks_raw.page,
            clicks_raw._is_duplicate,
            clicks_raw._dedup_finished_at
           FROM raw.clicks_raw
          WHERE ((clicks_raw._dedup_finished_at IS NOT NULL) AND (NOT clicks_raw._is_duplicate))) r
     CROSS JOIN raw.clicks_dedup_covered_to c);
CREATE TABLE raw.events (
    body text,
    happened_at timestamp without time zone,
    sent_at timestamp without time zone
);
CREATE VIEW raw.payments_dedup_covered_to AS
 SELECT dedups.covered_to,
    dedups.finished_at
   FROM dvflow.dedups
  WHERE ((dedups.name = 'payments'::text) AND (dedups.covered_to IS NOT NULL));
CREATE TABLE raw.payments_dup_hist (
    _id bigint,
    _ingested_at timestamp without time zone,
    payment_no text
);
CREATE TABLE raw.payments_dup_live (
    _id bigint,
    _ingested_at timestamp without time zone,
    payment_no text
);
CREATE TABLE raw.payments_raw (
    _id bigint,
    _ingested_at timestamp without time zone,
    payment_no text,
    payer text,
    payee text,
    amount bigint,
    booked_at timestamp without time zone
);
CREATE TABLE raw.payments_seen (
    _id bigint
);
CREATE VIEW raw.payments AS
 SELECT r._id,
    r._ingested_at,
    r.payment_no,
    r.payer,
    r.payee,
    r.amount,
    r.booked_at,
    c.finished_at AS _dedup_finished_at
   FROM (( SELECT w._id,
            w._ingested_at,
            w.payment_no,
            w.payer,
            w.payee,
            w.amount,
            w.booked_at
           FROM raw.payments_raw w
          WHERE ((EXISTS ( SELECT 1
                   FROM raw.payments_seen s
                  WHERE (s._id = w._id))) AND (NOT (EXISTS ( SELECT 1
                   FROM raw.payments_dup_hist l
                  WHERE (l._id = w._id)))) AND (NOT (EXISTS ( SELECT 1
                   FROM raw.payments_dup_live l
                  WHERE (l._id = w._id)))))) r
     CROSS JOIN raw.payments_dedup_covered_to c)
  WHERE ((r._ingested_at <= c.covered_to) OR (r._ingested_at IS NULL));
CREATE TABLE vault.hub_customer (
    dv_hashkey_hub_customer bytea NOT NULL,
    customer_id text NOT NULL,
    dv_collisioncode text NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE vault.sat_nh_rv_customer_app (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_childkey bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    dv_event_code text,
    dv_event_id text,
    dv_object jsonb
);
CREATE VIEW vault.vh_sat_nh_rv_customer_app AS
 WITH dv_in_force AS (
         SELECT sat_nh_rv_customer_app.dv_hashkey_hub_customer,
            sat_nh_rv_customer_app.dv_childkey,
            sat_nh_rv_customer_app.dv_applied_timestamp,
            sat_nh_rv_customer_app.dv_load_timestamp,
            sat_nh_rv_customer_app.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_nh_rv_customer_app.dv_hashkey_hub_customer, sat_nh_rv_customer_app.dv_childkey, sat_nh_rv_customer_app.dv_applied_timestamp ORDER BY sat_nh_rv_customer_app.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_nh_rv_customer_app
          WHERE (sat_nh_rv_customer_app.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_childkey,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer, f.dv_childkey ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_childkey,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer, c.dv_childkey ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_childkey,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.dv_event_code,
    s.dv_event_id,
    s.dv_object
   FROM (vault.sat_nh_rv_customer_app s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_childkey = s.dv_childkey) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW staging.bv_customer_activity AS
 SELECT ranked.customer_id,
    ranked.dv_collisioncode,
    ranked.dv_tenant_id,
    ranked.dv_applied_timestamp,
    ranked.activity,
    ranked.activity_id,
    ranked.anonymous_customer_id,
    ranked.feature_json,
    ranked.revenue_impact,
    ranked.link
   FROM ( SELECT a.dv_entity,
            a.dv_applied_timestamp,
            a.dv_hashdiff,
            a.activity,
            a.activity_id,
            a.anonymous_customer_id,
            a.feature_json,
            a.revenue_impact,
            a.link,
            h.customer_id,
            h.dv_collisioncode,
            h.dv_tenant_id,
            row_number() OVER (PARTITION BY a.dv_entity, a.activity, a.activity_id ORDER BY a.dv_applied_timestamp, a.dv_hashdiff) AS dv_rank
           FROM (( SELECT e.dv_hashkey_hub_customer AS dv_entity,
                    e.dv_first_told AS dv_applied_timestamp,
                    e.dv_hashdiff,
                        CASE e.dv_event_code
                            WHEN 'v'::text THEN 'view_page'::text
                            ELSE NULL::text
                        END AS activity,
                    btrim(e.dv_event_id, ' '::text) AS activity_id,
                    NULL::text AS anonymous_customer_id,
                        CASE e.dv_event_code
                            WHEN 'v'::text THEN ((('{'::text || '"page":'::text) || COALESCE((jsonb_extract_path(e.dv_object, VARIADIC ARRAY['page'::text]))::text, 'null'::text)) || '}'::text)
                            ELSE NULL::text
                        END AS feature_json,
                        CASE e.dv_event_code
                            WHEN 'v'::text THEN NULL::numeric(18,2)
                            ELSE NULL::numeric
                        END AS revenue_impact,
                    NULL::text AS link
                   FROM ( SELECT v.dv_hashkey_hub_customer,
                            v.dv_childkey,
                            v.dv_hashdiff,
                            v.dv_sid,
                            v.dv_is_void,
                            v.dv_applied_timestamp,
                            v.dv_load_timestamp,
                            v.dv_recordsource,
                            v.dv_tenant_id,
                            v.dv_task_id,
                            v.dv_jira_id,
                            v.dv_user_id,
                            v.dv_delivery_id,
                            v.dv_applied_timestamp_end,
                            v.dv_currentflag,
                            v.dv_event_code,
                            v.dv_event_id,
                            v.dv_object,
                            min(v.dv_applied_timestamp) OVER (PARTITION BY v.dv_hashkey_hub_customer, v.dv_childkey) AS dv_first_told
                           FROM vault.vh_sat_nh_rv_customer_app v) e
                  WHERE ((e.dv_currentflag = 1) AND (e.dv_event_code = 'v'::text))) a
             JOIN vault.hub_customer h ON ((h.dv_hashkey_hub_customer = a.dv_entity)))) ranked
  WHERE (ranked.dv_rank = 1);
CREATE TABLE vault.sat_profile (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    name text,
    email text,
    credit numeric(8,2),
    city text
);
CREATE VIEW vault.vh_sat_profile AS
 WITH dv_in_force AS (
         SELECT sat_profile.dv_hashkey_hub_customer,
            sat_profile.dv_applied_timestamp,
            sat_profile.dv_load_timestamp,
            sat_profile.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_profile.dv_hashkey_hub_customer, sat_profile.dv_applied_timestamp ORDER BY sat_profile.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_profile
          WHERE (sat_profile.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.name,
    s.email,
    s.credit,
    s.city
   FROM (vault.sat_profile s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW staging.bv_rating AS
 SELECT h.customer_id,
    s.dv_applied_timestamp,
    (s.credit >= (100)::numeric) AS is_good
   FROM (vault.vh_sat_profile s
     JOIN vault.hub_customer h ON ((h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer)));
CREATE VIEW staging.load_process AS
 SELECT loads.load_timestamp AS process_start_date,
    loads.unit_id AS process_name,
    loads.target,
    loads.run_id,
    loads.rows_inserted
   FROM dvflow.loads;
CREATE TABLE staging.psa_accounts (
    dv_hashkey bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_is_deleted boolean NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    account_no text,
    owner text,
    signers text,
    product text
);
CREATE TABLE staging.stage_accounts (
    dv_hashkey bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_is_deleted boolean NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    account_no text,
    owner text,
    signers text,
    product text
);
CREATE VIEW staging.stg_app_events AS
 SELECT events.body,
    events.happened_at,
    events.sent_at,
    events.who,
    events.dv_object,
    events.dv_event_code,
    events.dv_event_id,
    events.dv_applied_timestamp,
    events.dv_load_timestamp,
    events.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    events.dv_task_id,
    'N/A'::text AS dv_jira_id,
    events.dv_user_id,
    events.dv_delivery_id,
    events.dv_origin_id,
    events.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(events.who, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(events.who, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1(rtrim(((((COALESCE(replace(btrim(events.dv_event_code, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE(replace(btrim(events.dv_event_id, ' '::text), '|'::text, '|_'::text), ''::text)) || '||'::text) || COALESCE(replace(regexp_replace(events.dv_object, '("([^"\\]|\\.)*")|[ \t\r\n]'::text, '\1'::text, 'g'::text), '|'::text, '|_'::text), ''::text)), '|'::text)) AS dv_hashdiff_sat_nh_rv_customer_app,
    dvflow.sha1(rtrim(((COALESCE(replace(btrim(events.dv_event_code, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE(replace(btrim(events.dv_event_id, ' '::text), '|'::text, '|_'::text), ''::text)), '|'::text)) AS dv_childkey_sat_nh_rv_customer_app
   FROM landing.events
  WHERE (NOT events.dv_is_trapped);
CREATE VIEW staging.stg_core_accounts AS
 SELECT accounts.account_no,
    accounts.owner,
    accounts.signers,
    accounts.product,
    accounts.dv_applied_timestamp,
    accounts.dv_load_timestamp,
    accounts.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    accounts.dv_task_id,
    'N/A'::text AS dv_jira_id,
    accounts.dv_user_id,
    accounts.dv_delivery_id,
    accounts.dv_origin_id,
    accounts.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(accounts.account_no, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_account,
    COALESCE(dvflow.upper_key(btrim(accounts.account_no, ' '::text)), '-1'::text) AS dv_key_hub_account_1,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(accounts.owner, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(accounts.owner, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1((((('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(accounts.account_no, ' '::text)), '-1'::text), '|'::text, '|_'::text)) || '||'::text) || 'DEFAULT||'::text) || replace(COALESCE(dvflow.upper_key(btrim(accounts.owner, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_lnk_ownership,
    dvflow.sha1(rtrim(((COALESCE(replace(btrim(accounts.product, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE(replace(btrim(accounts.signers, ' '::text), '|'::text, '|_'::text), ''::text)), '|'::text)) AS dv_hashdiff_sat_terms
   FROM landing.accounts
  WHERE (NOT accounts.dv_is_trapped);
CREATE VIEW staging.stg_ar_core_accounts_hub_customer_signer AS
 SELECT u.account_no,
    u.owner,
    u.signers,
    u.product,
    u.dv_applied_timestamp,
    u.dv_load_timestamp,
    u.dv_recordsource,
    u.dv_tenant_id,
    u.dv_collisioncode,
    u.dv_task_id,
    u.dv_jira_id,
    u.dv_user_id,
    u.dv_delivery_id,
    u.dv_origin_id,
    u.dv_row_number,
    u.dv_hashkey_hub_account,
    u.dv_key_hub_account_1,
    u.dv_hashkey_hub_customer,
    u.dv_key_hub_customer_1,
    u.dv_hashkey_lnk_ownership,
    u.dv_hashdiff_sat_terms,
    u.dv_element,
    u.dv_elements,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(u.dv_element, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer_signer,
    COALESCE(dvflow.upper_key(btrim(u.dv_element, ' '::text)), '-1'::text) AS dv_key_hub_customer_signer_1,
    dvflow.sha1((((('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(u.account_no, ' '::text)), '-1'::text), '|'::text, '|_'::text)) || '||'::text) || 'DEFAULT||'::text) || replace(COALESCE(dvflow.upper_key(btrim(u.dv_element, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_lnk_signing
   FROM ( SELECT r.account_no,
            r.owner,
            r.signers,
            r.product,
            r.dv_applied_timestamp,
            r.dv_load_timestamp,
            r.dv_recordsource,
            r.dv_tenant_id,
            r.dv_collisioncode,
            r.dv_task_id,
            r.dv_jira_id,
            r.dv_user_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_row_number,
            r.dv_hashkey_hub_account,
            r.dv_key_hub_account_1,
            r.dv_hashkey_hub_customer,
            r.dv_key_hub_customer_1,
            r.dv_hashkey_lnk_ownership,
            r.dv_hashdiff_sat_terms,
            r.dv_element,
            count(r.dv_element) OVER (PARTITION BY r.dv_delivery_id, r.dv_row_number) AS dv_elements
           FROM ( SELECT s.account_no,
                    s.owner,
                    s.signers,
                    s.product,
                    s.dv_applied_timestamp,
                    s.dv_load_timestamp,
                    s.dv_recordsource,
                    s.dv_tenant_id,
                    s.dv_collisioncode,
                    s.dv_task_id,
                    s.dv_jira_id,
                    s.dv_user_id,
                    s.dv_delivery_id,
                    s.dv_origin_id,
                    s.dv_row_number,
                    s.dv_hashkey_hub_account,
                    s.dv_key_hub_account_1,
                    s.dv_hashkey_hub_customer,
                    s.dv_key_hub_customer_1,
                    s.dv_hashkey_lnk_ownership,
                    s.dv_hashdiff_sat_terms,
                        CASE
                            WHEN (btrim(e.element, ' '::text) <> ''::text) THEN e.element
                            ELSE NULL::text
                        END AS dv_element
                   FROM staging.stg_core_accounts s,
                    LATERAL unnest(array_append(string_to_array(s.signers, '|'::text), NULL::text)) e(element)) r) u
  WHERE ((u.dv_element IS NOT NULL) OR (u.dv_elements = 0));
CREATE VIEW staging.stg_bv_customer_activity AS
 SELECT r.customer_id,
    r.dv_collisioncode,
    r.dv_tenant_id,
    r.activity,
    r.activity_id,
    r.anonymous_customer_id,
    r.feature_json,
    r.revenue_impact,
    r.link,
    r.dv_applied_timestamp,
    e.landed_at AS dv_load_timestamp,
    'bv_customer_activity'::text AS dv_recordsource,
    'N/A'::text AS dv_task_id,
    'N/A'::text AS dv_jira_id,
    'N/A'::text AS dv_user_id,
    e.dv_delivery_id,
    e.dv_delivery_id AS dv_origin_id,
    0 AS dv_row_number,
    dvflow.sha1(((dvflow.upper_key(COALESCE(r.dv_collisioncode, 'default'::text)) || '||'::text) || replace(COALESCE(dvflow.upper_key(btrim(r.customer_id, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(r.customer_id, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1(rtrim(((((((((((COALESCE(replace(btrim(r.activity, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE(replace(btrim(r.activity_id, ' '::text), '|'::text, '|_'::text), ''::text)) || '||'::text) || COALESCE(replace(btrim(r.anonymous_customer_id, ' '::text), '|'::text, '|_'::text), ''::text)) || '||'::text) || COALESCE(replace(regexp_replace(r.feature_json, '("([^"\\]|\\.)*")|[ \t\r\n]'::text, '\1'::text, 'g'::text), '|'::text, '|_'::text), ''::text)) || '||'::text) || COALESCE((r.revenue_impact)::text, ''::text)) || '||'::text) || COALESCE(replace(btrim(r.link, ' '::text), '|'::text, '|_'::text), ''::text)), '|'::text)) AS dv_hashdiff_sat_bv_nh_customer_stream,
    dvflow.sha1(rtrim(((COALESCE(replace(btrim(r.activity, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE(replace(btrim(r.activity_id, ' '::text), '|'::text, '|_'::text), ''::text)), '|'::text)) AS dv_childkey_sat_bv_nh_customer_stream
   FROM (( SELECT
                CASE
                    WHEN (btrim(bv_customer_activity.customer_id, ' '::text) <> ''::text) THEN bv_customer_activity.customer_id
                    ELSE NULL::text
                END AS customer_id,
                CASE
                    WHEN (btrim(bv_customer_activity.dv_collisioncode, ' '::text) <> ''::text) THEN bv_customer_activity.dv_collisioncode
                    ELSE NULL::text
                END AS dv_collisioncode,
                CASE
                    WHEN (btrim(bv_customer_activity.dv_tenant_id, ' '::text) <> ''::text) THEN bv_customer_activity.dv_tenant_id
                    ELSE NULL::text
                END AS dv_tenant_id,
                CASE
                    WHEN (btrim(bv_customer_activity.activity, ' '::text) <> ''::text) THEN bv_customer_activity.activity
                    ELSE NULL::text
                END AS activity,
                CASE
                    WHEN (btrim(bv_customer_activity.activity_id, ' '::text) <> ''::text) THEN bv_customer_activity.activity_id
                    ELSE NULL::text
                END AS activity_id,
                CASE
                    WHEN (btrim(bv_customer_activity.anonymous_customer_id, ' '::text) <> ''::text) THEN bv_customer_activity.anonymous_customer_id
                    ELSE NULL::text
                END AS anonymous_customer_id,
            bv_customer_activity.feature_json,
            (bv_customer_activity.revenue_impact)::numeric(18,2) AS revenue_impact,
                CASE
                    WHEN (btrim(bv_customer_activity.link, ' '::text) <> ''::text) THEN bv_customer_activity.link
                    ELSE NULL::text
                END AS link,
            bv_customer_activity.dv_applied_timestamp
           FROM staging.bv_customer_activity) r
     CROSS JOIN ( SELECT COALESCE(max(deliveries.delivery_id), (0)::bigint) AS dv_delivery_id,
            max(deliveries.landed_at) AS landed_at
           FROM dvflow.deliveries
          WHERE (deliveries.source = 'bv_customer_activity'::text)) e);
CREATE VIEW staging.stg_bv_rating AS
 SELECT r.customer_id,
    r.is_good,
    r.dv_applied_timestamp,
    e.landed_at AS dv_load_timestamp,
    'bv_rating'::text AS dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    'N/A'::text AS dv_task_id,
    'N/A'::text AS dv_jira_id,
    'N/A'::text AS dv_user_id,
    e.dv_delivery_id,
    e.dv_delivery_id AS dv_origin_id,
    0 AS dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(r.customer_id, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(r.customer_id, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1(rtrim(COALESCE(
        CASE
            WHEN r.is_good THEN 'true'::text
            WHEN (NOT r.is_good) THEN 'false'::text
            ELSE NULL::text
        END, ''::text), '|'::text)) AS dv_hashdiff_sat_bv_rating
   FROM (( SELECT
                CASE
                    WHEN (btrim(bv_rating.customer_id, ' '::text) <> ''::text) THEN bv_rating.customer_id
                    ELSE NULL::text
                END AS customer_id,
            bv_rating.is_good,
            bv_rating.dv_applied_timestamp
           FROM staging.bv_rating) r
     CROSS JOIN ( SELECT COALESCE(max(deliveries.delivery_id), (0)::bigint) AS dv_delivery_id,
            max(deliveries.landed_at) AS landed_at
           FROM dvflow.deliveries
          WHERE (deliveries.source = 'bv_rating'::text)) e);
CREATE VIEW staging.stg_core_branches AS
 SELECT branches.code,
    branches.line,
    branches.phone,
    branches.listed_at,
    branches.dv_applied_timestamp,
    branches.dv_load_timestamp,
    branches.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    branches.dv_task_id,
    'N/A'::text AS dv_jira_id,
    branches.dv_user_id,
    branches.dv_delivery_id,
    branches.dv_origin_id,
    branches.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(branches.code, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_branch,
    COALESCE(dvflow.upper_key(btrim(branches.code, ' '::text)), '-1'::text) AS dv_key_hub_branch_1,
    rtrim(((COALESCE((branches.line)::text, ''::text) || '||'::text) || COALESCE(replace(btrim(branches.phone, ' '::text), '|'::text, '|_'::text), ''::text)), '|'::text) AS dv_member_sat_phones
   FROM landing.branches
  WHERE (NOT branches.dv_is_trapped);
CREATE VIEW staging.stg_core_customers AS
 SELECT customers.id,
    customers.name,
    customers.city,
    customers.email,
    customers.credit,
    customers.dv_applied_timestamp,
    customers.dv_load_timestamp,
    customers.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    customers.dv_task_id,
    'N/A'::text AS dv_jira_id,
    customers.dv_user_id,
    customers.dv_delivery_id,
    customers.dv_origin_id,
    customers.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(customers.id, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(customers.id, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1(rtrim(((((((COALESCE(replace(btrim(customers.name, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE(replace(btrim(customers.email, ' '::text), '|'::text, '|_'::text), ''::text)) || '||'::text) || COALESCE((customers.credit)::text, ''::text)) || '||'::text) || COALESCE(replace(btrim(
        CASE
            WHEN (customers.dv_delivery_id >= 7) THEN customers.city
            ELSE NULL::text
        END, ' '::text), '|'::text, '|_'::text), ''::text)), '|'::text)) AS dv_hashdiff_sat_profile
   FROM landing.customers
  WHERE (NOT customers.dv_is_trapped);
CREATE VIEW staging.stg_core_payments AS
 SELECT payments.payment_no,
    payments.payer,
    payments.payee,
    payments.amount,
    payments.booked_at,
    payments.dv_applied_timestamp,
    payments.dv_load_timestamp,
    payments.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    payments.dv_task_id,
    'N/A'::text AS dv_jira_id,
    payments.dv_user_id,
    payments.dv_delivery_id,
    payments.dv_origin_id,
    payments.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(payments.payer, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_account_payer,
    COALESCE(dvflow.upper_key(btrim(payments.payer, ' '::text)), '-1'::text) AS dv_key_hub_account_payer_1,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(payments.payee, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_account_payee,
    COALESCE(dvflow.upper_key(btrim(payments.payee, ' '::text)), '-1'::text) AS dv_key_hub_account_payee_1,
    dvflow.sha1(rtrim(((COALESCE(replace(btrim(payments.payment_no, ' '::text), '|'::text, '|_'::text), ''::text) || '||'::text) || COALESCE((payments.amount)::text, ''::text)), '|'::text)) AS dv_hashdiff_sat_paid,
    dvflow.sha1(rtrim(COALESCE(replace(btrim(payments.payment_no, ' '::text), '|'::text, '|_'::text), ''::text), '|'::text)) AS dv_childkey_sat_paid
   FROM landing.payments
  WHERE (NOT payments.dv_is_trapped);
CREATE VIEW staging.trp_core_accounts AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.account_no IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.account_no, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_account,
        CASE
            WHEN ((trapped.owner IS NOT NULL) AND (NOT trapped.dv_unreadable_1)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.owner, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_customer,
    NULL::bytea AS dv_hashkey_hub_customer_signer,
        CASE
            WHEN (((trapped.account_no IS NOT NULL) OR (trapped.owner IS NOT NULL)) AND (trapped.account_no IS NOT NULL) AND (NOT trapped.dv_unreadable_0) AND (NOT trapped.dv_unreadable_1)) THEN dvflow.sha1((((('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.account_no, ' '::text)), '-1'::text), '|'::text, '|_'::text)) || '||'::text) || 'DEFAULT||'::text) || replace(COALESCE(dvflow.upper_key(btrim(trapped.owner, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_lnk_ownership,
    NULL::bytea AS dv_hashkey_lnk_signing
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.account_no,
            ((l.account_no IS NULL) AND (COALESCE(btrim(r.account_no, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0,
            l.owner,
            ((l.owner IS NULL) AND (COALESCE(btrim(r.owner, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_1
           FROM (errors.rej_accounts r
             JOIN landing.accounts l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE TABLE vault.lnk_ownership (
    dv_hashkey_lnk_ownership bytea NOT NULL,
    dv_hashkey_hub_account bytea NOT NULL,
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE vault.sat_owner (
    dv_hashkey_lnk_ownership bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    dv_start_date timestamp without time zone,
    dv_end_date timestamp without time zone
);
CREATE VIEW staging.stg_ef_core_accounts AS
 WITH dv_consumed AS (
         SELECT c.delivery_id,
            (c.load_number > l.load_number) AS is_claimed
           FROM (dvflow.consumed c
             CROSS JOIN ( SELECT COALESCE(max(loads.load_number), (0)::bigint) AS load_number
                   FROM dvflow.loads
                  WHERE (loads.unit_id = 'sat_owner'::text)) l)
          WHERE (c.unit_id = 'sat_owner'::text)
        ), dv_known AS (
         SELECT d.delivery_id,
            d.origin_id,
            d.kind,
            d.applied_from,
            d.applied_to,
            COALESCE(c.is_claimed, true) AS is_new
           FROM ((dvflow.deliveries d
             LEFT JOIN dv_consumed c ON ((c.delivery_id = d.delivery_id)))
             CROSS JOIN ( SELECT count(*) AS claims
                   FROM dv_consumed
                  WHERE dv_consumed.is_claimed) n)
          WHERE ((d.source = 'accounts'::text) AND ((c.delivery_id IS NOT NULL) OR (n.claims = 0)))
        ), dv_standing AS (
         SELECT dv_known.delivery_id,
            dv_known.origin_id,
            dv_known.kind,
            dv_known.applied_from,
            dv_known.applied_to,
            dv_known.is_new
           FROM dv_known
          WHERE (NOT (dv_known.origin_id IN ( SELECT dv_known_1.origin_id
                   FROM dv_known dv_known_1
                  WHERE (dv_known_1.kind = 'retraction'::text))))
        ), dv_bounds AS (
         SELECT
                CASE
                    WHEN (g.applied_to >= n.applied_from) THEN (g.applied_to + ((1)::double precision * '00:00:00.000001'::interval))
                    ELSE n.applied_from
                END AS since,
            g.applied_to AS gap,
            COALESCE(g.last_delivery_id, (0)::bigint) AS last_before_gap
           FROM (( SELECT min(dv_known.applied_from) AS applied_from
                   FROM dv_known
                  WHERE dv_known.is_new) n
             CROSS JOIN ( SELECT max(gaps.applied_to) AS applied_to,
                    max(gaps.last_delivery_id) AS last_delivery_id
                   FROM dvflow.gaps
                  WHERE (gaps.source = 'accounts'::text)) g)
        ), dv_live AS (
         SELECT s.delivery_id,
            s.origin_id,
            s.kind,
            s.applied_from,
            s.applied_to,
            s.is_new
           FROM (dv_standing s
             CROSS JOIN dv_bounds b)
          WHERE (s.applied_to >= b.since)
        ), dv_telling AS (
         SELECT l.delivery_id
           FROM (dv_live l
             LEFT JOIN dv_known r ON (((r.kind = 'replay'::text) AND (r.origin_id = l.origin_id) AND (r.delivery_id > l.delivery_id))))
          WHERE (r.delivery_id IS NULL)
        ), dv_snapshots AS (
         SELECT ranked.dv_applied_timestamp,
            ranked.dv_delivery_id,
            ranked.dv_delivery_id AS dv_claim,
            ranked.is_complete
           FROM ( SELECT s.applied_timestamp AS dv_applied_timestamp,
                    s.delivery_id AS dv_delivery_id,
                    s.is_complete,
                    row_number() OVER (PARTITION BY s.applied_timestamp ORDER BY s.delivery_id DESC) AS dv_rank
                   FROM ((dvflow.snapshots s
                     JOIN dv_live l ON ((l.delivery_id = s.delivery_id)))
                     CROSS JOIN dv_bounds b)
                  WHERE ((s.source = 'accounts'::text) AND (s.applied_timestamp >= b.since))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_rows AS (
         SELECT s.dv_hashkey_lnk_ownership,
            s.dv_hashkey_hub_account,
            s.dv_hashkey_hub_customer,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_origin_id AS dv_claim
           FROM (staging.stg_core_accounts s
             JOIN dv_snapshots n ON (((n.dv_applied_timestamp = s.dv_applied_timestamp) AND (n.dv_delivery_id = s.dv_origin_id))))
          WHERE ((s.dv_delivery_id IN ( SELECT dv_telling.delivery_id
                   FROM dv_telling)) AND (s.dv_applied_timestamp >= ( SELECT dv_bounds.since
                   FROM dv_bounds)))
        ), dv_stored AS (
         SELECT ranked.dv_hashkey_lnk_ownership,
            ranked.dv_start_date,
            ranked.dv_end_date,
            ranked.dv_applied_timestamp,
            ranked.dv_hashdiff,
            ranked.dv_is_void,
            ranked.dv_delivery_id,
            ranked.dv_is_baseline,
            ranked.dv_rank
           FROM ( SELECT v.dv_hashkey_lnk_ownership,
                    v.dv_start_date,
                    v.dv_end_date,
                    v.dv_applied_timestamp,
                    v.dv_hashdiff,
                    v.dv_is_void,
                    v.dv_delivery_id,
                    (v.dv_applied_timestamp < b.since) AS dv_is_baseline,
                    row_number() OVER (PARTITION BY v.dv_hashkey_lnk_ownership,
                        CASE
                            WHEN (v.dv_applied_timestamp >= b.since) THEN v.dv_applied_timestamp
                            ELSE NULL::timestamp without time zone
                        END ORDER BY v.dv_applied_timestamp DESC, v.dv_load_timestamp DESC) AS dv_rank
                   FROM (vault.sat_owner v
                     CROSS JOIN dv_bounds b)
                  WHERE ((v.dv_sid > 0) AND (b.since IS NOT NULL))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_open_rejects AS (
         SELECT r.dv_hashkey_hub_account,
            r.dv_applied_timestamp,
            r.dv_origin_id
           FROM staging.trp_core_accounts r
          WHERE ((r.dv_delivery_id IN ( SELECT dv_live.delivery_id
                   FROM dv_live)) AND (NOT (EXISTS ( SELECT 1
                   FROM (dvflow.settlements e
                     JOIN dv_known k ON ((k.delivery_id = e.delivery_id)))
                  WHERE ((e.source = 'accounts'::text) AND (e.reject_id = r.dv_reject_id))))))
        ), dv_traps AS (
         SELECT r.dv_hashkey_hub_account,
            COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp) AS dv_applied_timestamp,
            r.dv_origin_id AS dv_claim
           FROM (dv_open_rejects r
             LEFT JOIN ( SELECT DISTINCT stg_core_accounts.dv_origin_id,
                    stg_core_accounts.dv_applied_timestamp
                   FROM staging.stg_core_accounts
                  WHERE (stg_core_accounts.dv_delivery_id IN ( SELECT dv_live.delivery_id
                           FROM dv_live
                          WHERE (dv_live.origin_id IN ( SELECT dv_open_rejects.dv_origin_id
                                   FROM dv_open_rejects
                                  WHERE (dv_open_rejects.dv_applied_timestamp IS NULL)))))) o ON (((o.dv_origin_id = r.dv_origin_id) AND (r.dv_applied_timestamp IS NULL))))
        ), dv_delivered AS (
         SELECT w.dv_hashkey_lnk_ownership,
            w.dv_hashkey_hub_account,
            w.dv_hashkey_hub_customer,
            w.dv_applied_timestamp,
            max(w.dv_delivery_id) AS dv_delivery_id,
            max(w.dv_recordsource) AS dv_recordsource,
            dense_rank() OVER (PARTITION BY w.dv_hashkey_hub_account ORDER BY w.dv_applied_timestamp) AS dv_step
           FROM ( SELECT ranked.dv_hashkey_lnk_ownership,
                    ranked.dv_hashkey_hub_account,
                    ranked.dv_hashkey_hub_customer,
                    ranked.dv_applied_timestamp,
                    ranked.dv_delivery_id,
                    ranked.dv_origin_id,
                    ranked.dv_row_number,
                    ranked.dv_recordsource,
                    ranked.dv_claim,
                    ranked.dv_rank
                   FROM ( SELECT r.dv_hashkey_lnk_ownership,
                            r.dv_hashkey_hub_account,
                            r.dv_hashkey_hub_customer,
                            r.dv_applied_timestamp,
                            r.dv_delivery_id,
                            r.dv_origin_id,
                            r.dv_row_number,
                            r.dv_recordsource,
                            r.dv_claim,
                            rank() OVER (PARTITION BY r.dv_hashkey_hub_account, r.dv_applied_timestamp ORDER BY r.dv_claim DESC) AS dv_rank
                           FROM dv_rows r
                          WHERE (NOT (EXISTS ( SELECT 1
                                   FROM dv_traps x
                                  WHERE ((x.dv_hashkey_hub_account = r.dv_hashkey_hub_account) AND (x.dv_applied_timestamp = r.dv_applied_timestamp) AND (x.dv_claim = r.dv_claim)))))) ranked
                  WHERE (ranked.dv_rank = 1)) w
          GROUP BY w.dv_hashkey_lnk_ownership, w.dv_hashkey_hub_account, w.dv_hashkey_hub_customer, w.dv_applied_timestamp
        ), dv_steps AS (
         SELECT dv_delivered.dv_hashkey_hub_account,
            dv_delivered.dv_step,
            dv_delivered.dv_applied_timestamp,
            max(dv_delivered.dv_delivery_id) AS dv_delivery_id,
            max(dv_delivered.dv_recordsource) AS dv_recordsource
           FROM dv_delivered
          GROUP BY dv_delivered.dv_hashkey_hub_account, dv_delivered.dv_step, dv_delivered.dv_applied_timestamp
        ), dv_related AS (
         SELECT dv_delivered.dv_hashkey_lnk_ownership,
            dv_delivered.dv_hashkey_hub_account,
            dv_delivered.dv_hashkey_hub_customer,
            dv_delivered.dv_step,
            dv_delivered.dv_applied_timestamp AS dv_start_date
           FROM dv_delivered
        UNION ALL
         SELECT s.dv_hashkey_lnk_ownership,
            l.dv_hashkey_hub_account,
            l.dv_hashkey_hub_customer,
            0,
            s.dv_start_date
           FROM (dv_stored s
             JOIN vault.lnk_ownership l ON ((l.dv_hashkey_lnk_ownership = s.dv_hashkey_lnk_ownership)))
          WHERE (s.dv_is_baseline AND (s.dv_end_date = '9999-12-31 00:00:00'::timestamp without time zone))
        ), dv_spells AS (
         SELECT numbered.dv_hashkey_lnk_ownership,
            numbered.dv_hashkey_hub_account,
            numbered.dv_hashkey_hub_customer,
            min(numbered.dv_start_date) AS dv_start_date,
            min(numbered.dv_step) AS dv_first_step,
            max(numbered.dv_step) AS dv_last_step
           FROM ( SELECT r.dv_hashkey_lnk_ownership,
                    r.dv_hashkey_hub_account,
                    r.dv_hashkey_hub_customer,
                    r.dv_step,
                    r.dv_start_date,
                    (r.dv_step - row_number() OVER (PARTITION BY r.dv_hashkey_lnk_ownership, r.dv_hashkey_hub_account, r.dv_hashkey_hub_customer ORDER BY r.dv_step)) AS dv_spell
                   FROM dv_related r) numbered
          GROUP BY numbered.dv_hashkey_lnk_ownership, numbered.dv_hashkey_hub_account, numbered.dv_hashkey_hub_customer, numbered.dv_spell
        ), dv_edges AS (
         SELECT p.dv_hashkey_lnk_ownership,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_recordsource,
            p.dv_start_date,
            '9999-12-31 00:00:00'::timestamp without time zone AS dv_end_date
           FROM (dv_spells p
             JOIN dv_steps s ON (((s.dv_hashkey_hub_account = p.dv_hashkey_hub_account) AND (s.dv_step = p.dv_first_step))))
        UNION ALL
         SELECT p.dv_hashkey_lnk_ownership,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_recordsource,
            p.dv_start_date,
            s.dv_applied_timestamp
           FROM (dv_spells p
             JOIN dv_steps s ON (((s.dv_hashkey_hub_account = p.dv_hashkey_hub_account) AND (s.dv_step = (p.dv_last_step + 1)))))
        )
 SELECT dv_edges.dv_hashkey_lnk_ownership,
    dv_edges.dv_applied_timestamp,
    dv_edges.dv_delivery_id,
    dv_edges.dv_recordsource,
    dvflow.sha1(rtrim(((COALESCE(COALESCE(to_char(dv_edges.dv_start_date, 'YYYY-MM-DD HH24:MI:SS.US'::text), (dv_edges.dv_start_date)::text), ''::text) || '||'::text) || COALESCE(COALESCE(to_char(dv_edges.dv_end_date, 'YYYY-MM-DD HH24:MI:SS.US'::text), (dv_edges.dv_end_date)::text), ''::text)), '|'::text)) AS dv_hashdiff,
    dv_edges.dv_start_date,
    dv_edges.dv_end_date
   FROM dv_edges;
CREATE VIEW staging.trp_core_branches AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.code IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.code, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_branch
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.code,
            ((l.code IS NULL) AND (COALESCE(btrim(r.code, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0
           FROM (errors.rej_branches r
             JOIN landing.branches l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE TABLE vault.sat_phones (
    dv_hashkey_hub_branch bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    dv_sequence bigint NOT NULL,
    line bigint,
    phone text
);
CREATE VIEW staging.stg_ma_core_branches_sat_phones AS
 WITH dv_consumed AS (
         SELECT c.delivery_id,
            (c.load_number > l.load_number) AS is_claimed
           FROM (dvflow.consumed c
             CROSS JOIN ( SELECT COALESCE(max(loads.load_number), (0)::bigint) AS load_number
                   FROM dvflow.loads
                  WHERE (loads.unit_id = 'sat_phones'::text)) l)
          WHERE (c.unit_id = 'sat_phones'::text)
        ), dv_known AS (
         SELECT d.delivery_id,
            d.origin_id,
            d.kind,
            d.applied_from,
            d.applied_to,
            COALESCE(c.is_claimed, true) AS is_new
           FROM ((dvflow.deliveries d
             LEFT JOIN dv_consumed c ON ((c.delivery_id = d.delivery_id)))
             CROSS JOIN ( SELECT count(*) AS claims
                   FROM dv_consumed
                  WHERE dv_consumed.is_claimed) n)
          WHERE ((d.source = 'branches'::text) AND ((c.delivery_id IS NOT NULL) OR (n.claims = 0)))
        ), dv_standing AS (
         SELECT dv_known.delivery_id,
            dv_known.origin_id,
            dv_known.kind,
            dv_known.applied_from,
            dv_known.applied_to,
            dv_known.is_new
           FROM dv_known
          WHERE (NOT (dv_known.origin_id IN ( SELECT dv_known_1.origin_id
                   FROM dv_known dv_known_1
                  WHERE (dv_known_1.kind = 'retraction'::text))))
        ), dv_bounds AS (
         SELECT
                CASE
                    WHEN (g.applied_to >= n.applied_from) THEN (g.applied_to + ((1)::double precision * '00:00:00.000001'::interval))
                    ELSE n.applied_from
                END AS since,
            g.applied_to AS gap,
            COALESCE(g.last_delivery_id, (0)::bigint) AS last_before_gap
           FROM (( SELECT min(dv_known.applied_from) AS applied_from
                   FROM dv_known
                  WHERE dv_known.is_new) n
             CROSS JOIN ( SELECT max(gaps.applied_to) AS applied_to,
                    max(gaps.last_delivery_id) AS last_delivery_id
                   FROM dvflow.gaps
                  WHERE (gaps.source = 'branches'::text)) g)
        ), dv_live AS (
         SELECT s.delivery_id,
            s.origin_id,
            s.kind,
            s.applied_from,
            s.applied_to,
            s.is_new
           FROM (dv_standing s
             CROSS JOIN dv_bounds b)
          WHERE (s.applied_to >= b.since)
        ), dv_telling AS (
         SELECT l.delivery_id
           FROM (dv_live l
             LEFT JOIN dv_known r ON (((r.kind = 'replay'::text) AND (r.origin_id = l.origin_id) AND (r.delivery_id > l.delivery_id))))
          WHERE (r.delivery_id IS NULL)
        ), dv_snapshots AS (
         SELECT ranked.dv_applied_timestamp,
            ranked.dv_delivery_id,
            ranked.dv_delivery_id AS dv_claim,
            ranked.is_complete
           FROM ( SELECT s.applied_timestamp AS dv_applied_timestamp,
                    s.delivery_id AS dv_delivery_id,
                    s.is_complete,
                    row_number() OVER (PARTITION BY s.applied_timestamp ORDER BY s.delivery_id DESC) AS dv_rank
                   FROM ((dvflow.snapshots s
                     JOIN dv_live l ON ((l.delivery_id = s.delivery_id)))
                     CROSS JOIN dv_bounds b)
                  WHERE ((s.source = 'branches'::text) AND (s.applied_timestamp >= b.since))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_rows AS (
         SELECT s.dv_hashkey_hub_branch,
            s.line,
            s.phone,
            s.dv_member_sat_phones,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_origin_id AS dv_claim
           FROM (staging.stg_core_branches s
             JOIN dv_snapshots n ON (((n.dv_applied_timestamp = s.dv_applied_timestamp) AND (n.dv_delivery_id = s.dv_origin_id))))
          WHERE ((s.dv_delivery_id IN ( SELECT dv_telling.delivery_id
                   FROM dv_telling)) AND (s.dv_applied_timestamp >= ( SELECT dv_bounds.since
                   FROM dv_bounds)))
        ), dv_stored AS (
         SELECT ranked.dv_hashkey_hub_branch,
            ranked.dv_applied_timestamp,
            ranked.dv_hashdiff,
            ranked.dv_is_void,
            ranked.dv_delivery_id,
            ranked.dv_is_baseline,
            ranked.dv_rank
           FROM ( SELECT v.dv_hashkey_hub_branch,
                    v.dv_applied_timestamp,
                    v.dv_hashdiff,
                    v.dv_is_void,
                    v.dv_delivery_id,
                    (v.dv_applied_timestamp < b.since) AS dv_is_baseline,
                    row_number() OVER (PARTITION BY v.dv_hashkey_hub_branch,
                        CASE
                            WHEN (v.dv_applied_timestamp >= b.since) THEN v.dv_applied_timestamp
                            ELSE NULL::timestamp without time zone
                        END ORDER BY v.dv_applied_timestamp DESC, v.dv_load_timestamp DESC) AS dv_rank
                   FROM (vault.sat_phones v
                     CROSS JOIN dv_bounds b)
                  WHERE ((v.dv_sid > 0) AND (b.since IS NOT NULL))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_open_rejects AS (
         SELECT r.dv_hashkey_hub_branch,
            r.dv_applied_timestamp,
            r.dv_origin_id
           FROM staging.trp_core_branches r
          WHERE ((r.dv_delivery_id IN ( SELECT dv_live.delivery_id
                   FROM dv_live)) AND (NOT (EXISTS ( SELECT 1
                   FROM (dvflow.settlements e
                     JOIN dv_known k ON ((k.delivery_id = e.delivery_id)))
                  WHERE ((e.source = 'branches'::text) AND (e.reject_id = r.dv_reject_id))))))
        ), dv_traps AS (
         SELECT r.dv_hashkey_hub_branch,
            COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp) AS dv_applied_timestamp,
            r.dv_origin_id AS dv_claim
           FROM (dv_open_rejects r
             LEFT JOIN ( SELECT DISTINCT stg_core_branches.dv_origin_id,
                    stg_core_branches.dv_applied_timestamp
                   FROM staging.stg_core_branches
                  WHERE (stg_core_branches.dv_delivery_id IN ( SELECT dv_live.delivery_id
                           FROM dv_live
                          WHERE (dv_live.origin_id IN ( SELECT dv_open_rejects.dv_origin_id
                                   FROM dv_open_rejects
                                  WHERE (dv_open_rejects.dv_applied_timestamp IS NULL)))))) o ON (((o.dv_origin_id = r.dv_origin_id) AND (r.dv_applied_timestamp IS NULL))))
        ), dv_present AS (
         WITH dv_members AS (
                 SELECT copies.dv_hashkey_hub_branch,
                    copies.line,
                    copies.phone,
                    copies.dv_member_sat_phones,
                    copies.dv_applied_timestamp,
                    copies.dv_delivery_id,
                    copies.dv_origin_id,
                    copies.dv_row_number,
                    copies.dv_recordsource,
                    copies.dv_claim,
                    copies.dv_rank,
                    copies.dv_copy
                   FROM ( SELECT w.dv_hashkey_hub_branch,
                            w.line,
                            w.phone,
                            w.dv_member_sat_phones,
                            w.dv_applied_timestamp,
                            w.dv_delivery_id,
                            w.dv_origin_id,
                            w.dv_row_number,
                            w.dv_recordsource,
                            w.dv_claim,
                            w.dv_rank,
                            row_number() OVER (PARTITION BY w.dv_hashkey_hub_branch, w.dv_applied_timestamp, w.dv_member_sat_phones ORDER BY w.dv_delivery_id, w.dv_row_number) AS dv_copy
                           FROM ( SELECT ranked.dv_hashkey_hub_branch,
                                    ranked.line,
                                    ranked.phone,
                                    ranked.dv_member_sat_phones,
                                    ranked.dv_applied_timestamp,
                                    ranked.dv_delivery_id,
                                    ranked.dv_origin_id,
                                    ranked.dv_row_number,
                                    ranked.dv_recordsource,
                                    ranked.dv_claim,
                                    ranked.dv_rank
                                   FROM ( SELECT r.dv_hashkey_hub_branch,
    r.line,
    r.phone,
    r.dv_member_sat_phones,
    r.dv_applied_timestamp,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_recordsource,
    r.dv_claim,
    rank() OVER (PARTITION BY r.dv_hashkey_hub_branch, r.dv_applied_timestamp ORDER BY r.dv_claim DESC) AS dv_rank
   FROM dv_rows r
  WHERE (NOT (EXISTS ( SELECT 1
     FROM dv_traps x
    WHERE ((x.dv_hashkey_hub_branch = r.dv_hashkey_hub_branch) AND (x.dv_applied_timestamp = r.dv_applied_timestamp) AND (x.dv_claim = r.dv_claim)))))) ranked
                                  WHERE (ranked.dv_rank = 1)) w) copies
                  WHERE (copies.dv_copy = 1)
                ), dv_sets AS (
                 SELECT dv_members.dv_hashkey_hub_branch,
                    dv_members.dv_applied_timestamp,
                    max(dv_members.dv_delivery_id) AS dv_set_delivery_id,
                    dvflow.sha1(string_agg((dv_members.dv_member_sat_phones || '|;'::text), ''::text ORDER BY (dv_members.dv_member_sat_phones COLLATE "C"))) AS dv_hashdiff
                   FROM dv_members
                  GROUP BY dv_members.dv_hashkey_hub_branch, dv_members.dv_applied_timestamp
                )
         SELECT m.dv_hashkey_hub_branch,
            m.dv_applied_timestamp,
            s.dv_set_delivery_id AS dv_delivery_id,
            m.dv_recordsource,
            s.dv_hashdiff,
            row_number() OVER (PARTITION BY m.dv_hashkey_hub_branch, m.dv_applied_timestamp ORDER BY (m.dv_member_sat_phones COLLATE "C")) AS dv_sequence,
            m.line,
            m.phone
           FROM (dv_members m
             JOIN dv_sets s ON (((s.dv_hashkey_hub_branch = m.dv_hashkey_hub_branch) AND (s.dv_applied_timestamp = m.dv_applied_timestamp))))
        ), dv_absent AS (
         SELECT k.dv_hashkey_hub_branch,
            n.dv_applied_timestamp,
            n.dv_delivery_id,
            'core.branches'::text AS dv_recordsource
           FROM (((( SELECT seen.dv_hashkey_hub_branch,
                    min(seen.dv_applied_timestamp) AS dv_first_seen
                   FROM ( SELECT dv_present.dv_hashkey_hub_branch,
                            dv_present.dv_applied_timestamp
                           FROM dv_present
                        UNION ALL
                         SELECT dv_stored.dv_hashkey_hub_branch,
                            dv_stored.dv_applied_timestamp
                           FROM dv_stored
                          WHERE (dv_stored.dv_is_baseline AND (NOT dv_stored.dv_is_void))) seen
                  GROUP BY seen.dv_hashkey_hub_branch) k
             JOIN ( SELECT c.dv_applied_timestamp,
                    c.dv_delivery_id,
                    c.dv_claim,
                    c.is_complete
                   FROM dv_snapshots c
                  WHERE (c.is_complete AND (NOT (EXISTS ( SELECT 1
                           FROM dv_traps x_1
                          WHERE ((x_1.dv_hashkey_hub_branch IS NULL) AND (x_1.dv_applied_timestamp = c.dv_applied_timestamp) AND (x_1.dv_claim = c.dv_claim))))))) n ON ((n.dv_applied_timestamp > k.dv_first_seen)))
             LEFT JOIN dv_present p ON (((p.dv_hashkey_hub_branch = k.dv_hashkey_hub_branch) AND (p.dv_applied_timestamp = n.dv_applied_timestamp))))
             LEFT JOIN dv_traps x ON (((x.dv_hashkey_hub_branch = k.dv_hashkey_hub_branch) AND (x.dv_applied_timestamp = n.dv_applied_timestamp) AND (x.dv_claim = n.dv_claim))))
          WHERE ((p.dv_hashkey_hub_branch IS NULL) AND (x.dv_claim IS NULL))
        )
 SELECT dv_present.dv_hashkey_hub_branch,
    dv_present.dv_applied_timestamp,
    dv_present.dv_delivery_id,
    dv_present.dv_recordsource,
    dv_present.dv_hashdiff,
    dv_present.dv_sequence,
    dv_present.line,
    dv_present.phone
   FROM dv_present
UNION ALL
 SELECT a.dv_hashkey_hub_branch,
    a.dv_applied_timestamp,
    a.dv_delivery_id,
    a.dv_recordsource,
    decode('0000000000000000000000000000000000000000'::text, 'hex'::text) AS dv_hashdiff,
    1 AS dv_sequence,
    NULL::bigint AS line,
    NULL::text AS phone
   FROM dv_absent a;
CREATE TABLE vault.sat_open (
    dv_hashkey_hub_account bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    dv_status text
);
CREATE VIEW staging.stg_st_core_accounts_hub_account AS
 WITH dv_consumed AS (
         SELECT c.delivery_id,
            (c.load_number > l.load_number) AS is_claimed
           FROM (dvflow.consumed c
             CROSS JOIN ( SELECT COALESCE(max(loads.load_number), (0)::bigint) AS load_number
                   FROM dvflow.loads
                  WHERE (loads.unit_id = 'sat_open'::text)) l)
          WHERE (c.unit_id = 'sat_open'::text)
        ), dv_known AS (
         SELECT d.delivery_id,
            d.origin_id,
            d.kind,
            d.applied_from,
            d.applied_to,
            COALESCE(c.is_claimed, true) AS is_new
           FROM ((dvflow.deliveries d
             LEFT JOIN dv_consumed c ON ((c.delivery_id = d.delivery_id)))
             CROSS JOIN ( SELECT count(*) AS claims
                   FROM dv_consumed
                  WHERE dv_consumed.is_claimed) n)
          WHERE ((d.source = 'accounts'::text) AND ((c.delivery_id IS NOT NULL) OR (n.claims = 0)))
        ), dv_standing AS (
         SELECT dv_known.delivery_id,
            dv_known.origin_id,
            dv_known.kind,
            dv_known.applied_from,
            dv_known.applied_to,
            dv_known.is_new
           FROM dv_known
          WHERE (NOT (dv_known.origin_id IN ( SELECT dv_known_1.origin_id
                   FROM dv_known dv_known_1
                  WHERE (dv_known_1.kind = 'retraction'::text))))
        ), dv_bounds AS (
         SELECT
                CASE
                    WHEN (g.applied_to >= n.applied_from) THEN (g.applied_to + ((1)::double precision * '00:00:00.000001'::interval))
                    ELSE n.applied_from
                END AS since,
            g.applied_to AS gap,
            COALESCE(g.last_delivery_id, (0)::bigint) AS last_before_gap
           FROM (( SELECT min(dv_known.applied_from) AS applied_from
                   FROM dv_known
                  WHERE dv_known.is_new) n
             CROSS JOIN ( SELECT max(gaps.applied_to) AS applied_to,
                    max(gaps.last_delivery_id) AS last_delivery_id
                   FROM dvflow.gaps
                  WHERE (gaps.source = 'accounts'::text)) g)
        ), dv_live AS (
         SELECT s.delivery_id,
            s.origin_id,
            s.kind,
            s.applied_from,
            s.applied_to,
            s.is_new
           FROM (dv_standing s
             CROSS JOIN dv_bounds b)
          WHERE (s.applied_to >= b.since)
        ), dv_telling AS (
         SELECT l.delivery_id
           FROM (dv_live l
             LEFT JOIN dv_known r ON (((r.kind = 'replay'::text) AND (r.origin_id = l.origin_id) AND (r.delivery_id > l.delivery_id))))
          WHERE (r.delivery_id IS NULL)
        ), dv_snapshots AS (
         SELECT ranked.dv_applied_timestamp,
            ranked.dv_delivery_id,
            ranked.dv_delivery_id AS dv_claim,
            ranked.is_complete
           FROM ( SELECT s.applied_timestamp AS dv_applied_timestamp,
                    s.delivery_id AS dv_delivery_id,
                    s.is_complete,
                    row_number() OVER (PARTITION BY s.applied_timestamp ORDER BY s.delivery_id DESC) AS dv_rank
                   FROM ((dvflow.snapshots s
                     JOIN dv_live l ON ((l.delivery_id = s.delivery_id)))
                     CROSS JOIN dv_bounds b)
                  WHERE ((s.source = 'accounts'::text) AND (s.applied_timestamp >= b.since))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_rows AS (
         SELECT s.dv_hashkey_hub_account,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_origin_id AS dv_claim
           FROM (staging.stg_core_accounts s
             JOIN dv_snapshots n ON (((n.dv_applied_timestamp = s.dv_applied_timestamp) AND (n.dv_delivery_id = s.dv_origin_id))))
          WHERE ((s.dv_delivery_id IN ( SELECT dv_telling.delivery_id
                   FROM dv_telling)) AND (s.dv_applied_timestamp >= ( SELECT dv_bounds.since
                   FROM dv_bounds)))
        ), dv_stored AS (
         SELECT ranked.dv_hashkey_hub_account,
            ranked.dv_status,
            ranked.dv_applied_timestamp,
            ranked.dv_hashdiff,
            ranked.dv_is_void,
            ranked.dv_delivery_id,
            ranked.dv_is_baseline,
            ranked.dv_rank
           FROM ( SELECT v.dv_hashkey_hub_account,
                    v.dv_status,
                    v.dv_applied_timestamp,
                    v.dv_hashdiff,
                    v.dv_is_void,
                    v.dv_delivery_id,
                    (v.dv_applied_timestamp < b.since) AS dv_is_baseline,
                    row_number() OVER (PARTITION BY v.dv_hashkey_hub_account,
                        CASE
                            WHEN (v.dv_applied_timestamp >= b.since) THEN v.dv_applied_timestamp
                            ELSE NULL::timestamp without time zone
                        END ORDER BY v.dv_applied_timestamp DESC, v.dv_load_timestamp DESC) AS dv_rank
                   FROM (vault.sat_open v
                     CROSS JOIN dv_bounds b)
                  WHERE ((v.dv_sid > 0) AND (b.since IS NOT NULL))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_open_rejects AS (
         SELECT r.dv_hashkey_hub_account,
            r.dv_applied_timestamp,
            r.dv_origin_id
           FROM staging.trp_core_accounts r
          WHERE ((r.dv_delivery_id IN ( SELECT dv_live.delivery_id
                   FROM dv_live)) AND (NOT (EXISTS ( SELECT 1
                   FROM (dvflow.settlements e
                     JOIN dv_known k ON ((k.delivery_id = e.delivery_id)))
                  WHERE ((e.source = 'accounts'::text) AND (e.reject_id = r.dv_reject_id))))))
        ), dv_traps AS (
         SELECT r.dv_hashkey_hub_account,
            COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp) AS dv_applied_timestamp,
            r.dv_origin_id AS dv_claim
           FROM (dv_open_rejects r
             LEFT JOIN ( SELECT DISTINCT stg_core_accounts.dv_origin_id,
                    stg_core_accounts.dv_applied_timestamp
                   FROM staging.stg_core_accounts
                  WHERE (stg_core_accounts.dv_delivery_id IN ( SELECT dv_live.delivery_id
                           FROM dv_live
                          WHERE (dv_live.origin_id IN ( SELECT dv_open_rejects.dv_origin_id
                                   FROM dv_open_rejects
                                  WHERE (dv_open_rejects.dv_applied_timestamp IS NULL)))))) o ON (((o.dv_origin_id = r.dv_origin_id) AND (r.dv_applied_timestamp IS NULL))))
        ), dv_present AS (
         SELECT dv_rows.dv_hashkey_hub_account,
            dv_rows.dv_applied_timestamp,
            max(dv_rows.dv_delivery_id) AS dv_delivery_id,
            max(dv_rows.dv_recordsource) AS dv_recordsource
           FROM dv_rows
          GROUP BY dv_rows.dv_hashkey_hub_account, dv_rows.dv_applied_timestamp
        ), dv_absent AS (
         SELECT k.dv_hashkey_hub_account,
            n.dv_applied_timestamp,
            n.dv_delivery_id,
            'core.accounts'::text AS dv_recordsource
           FROM (((( SELECT seen.dv_hashkey_hub_account,
                    min(seen.dv_applied_timestamp) AS dv_first_seen
                   FROM ( SELECT dv_present.dv_hashkey_hub_account,
                            dv_present.dv_applied_timestamp
                           FROM dv_present
                        UNION ALL
                         SELECT dv_stored.dv_hashkey_hub_account,
                            dv_stored.dv_applied_timestamp
                           FROM dv_stored
                          WHERE (dv_stored.dv_is_baseline AND (dv_stored.dv_status = 'I'::text))) seen
                  GROUP BY seen.dv_hashkey_hub_account) k
             JOIN ( SELECT c.dv_applied_timestamp,
                    c.dv_delivery_id,
                    c.dv_claim,
                    c.is_complete
                   FROM dv_snapshots c
                  WHERE (c.is_complete AND (NOT (EXISTS ( SELECT 1
                           FROM dv_traps x_1
                          WHERE ((x_1.dv_hashkey_hub_account IS NULL) AND (x_1.dv_applied_timestamp = c.dv_applied_timestamp) AND (x_1.dv_claim = c.dv_claim))))))) n ON ((n.dv_applied_timestamp > k.dv_first_seen)))
             LEFT JOIN dv_present p ON (((p.dv_hashkey_hub_account = k.dv_hashkey_hub_account) AND (p.dv_applied_timestamp = n.dv_applied_timestamp))))
             LEFT JOIN dv_traps x ON (((x.dv_hashkey_hub_account = k.dv_hashkey_hub_account) AND (x.dv_applied_timestamp = n.dv_applied_timestamp) AND (x.dv_claim = n.dv_claim))))
          WHERE ((p.dv_hashkey_hub_account IS NULL) AND (x.dv_claim IS NULL))
        )
 SELECT p.dv_hashkey_hub_account,
    p.dv_applied_timestamp,
    p.dv_delivery_id,
    p.dv_recordsource,
    dvflow.sha1('I'::text) AS dv_hashdiff,
    'I'::text AS dv_status
   FROM dv_present p
UNION ALL
 SELECT a.dv_hashkey_hub_account,
    a.dv_applied_timestamp,
    a.dv_delivery_id,
    a.dv_recordsource,
    dvflow.sha1('D'::text) AS dv_hashdiff,
    'D'::text AS dv_status
   FROM dv_absent a;
CREATE VIEW staging.trp_core_customers AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.id IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.id, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_customer
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.id,
            ((l.id IS NULL) AND (COALESCE(btrim(r.id, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0
           FROM (errors.rej_customers r
             JOIN landing.customers l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE TABLE vault.sat_seen (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_record_target text NOT NULL,
    dv_childkey bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE VIEW staging.stg_xt_customers_hub_customer_dv_hashkey_hub_customer AS
 WITH dv_consumed AS (
         SELECT c.delivery_id,
            (c.load_number > l.load_number) AS is_claimed
           FROM (dvflow.consumed c
             CROSS JOIN ( SELECT COALESCE(max(loads.load_number), (0)::bigint) AS load_number
                   FROM dvflow.loads
                  WHERE (loads.unit_id = 'sat_seen'::text)) l)
          WHERE (c.unit_id = 'sat_seen'::text)
        ), dv_known AS (
         SELECT d.delivery_id,
            d.origin_id,
            d.kind,
            d.applied_from,
            d.applied_to,
            COALESCE(c.is_claimed, true) AS is_new
           FROM ((dvflow.deliveries d
             LEFT JOIN dv_consumed c ON ((c.delivery_id = d.delivery_id)))
             CROSS JOIN ( SELECT count(*) AS claims
                   FROM dv_consumed
                  WHERE dv_consumed.is_claimed) n)
          WHERE ((d.source = 'customers'::text) AND ((c.delivery_id IS NOT NULL) OR (n.claims = 0)))
        ), dv_standing AS (
         SELECT dv_known.delivery_id,
            dv_known.origin_id,
            dv_known.kind,
            dv_known.applied_from,
            dv_known.applied_to,
            dv_known.is_new
           FROM dv_known
          WHERE (NOT (dv_known.origin_id IN ( SELECT dv_known_1.origin_id
                   FROM dv_known dv_known_1
                  WHERE (dv_known_1.kind = 'retraction'::text))))
        ), dv_bounds AS (
         SELECT n.applied_from AS since,
            g.applied_to AS gap,
            COALESCE(g.last_delivery_id, (0)::bigint) AS last_before_gap
           FROM (( SELECT min(dv_known.applied_from) AS applied_from
                   FROM dv_known
                  WHERE dv_known.is_new) n
             CROSS JOIN ( SELECT max(gaps.applied_to) AS applied_to,
                    max(gaps.last_delivery_id) AS last_delivery_id
                   FROM dvflow.gaps
                  WHERE (gaps.source = 'customers'::text)) g)
        ), dv_live AS (
         SELECT s.delivery_id,
            s.origin_id,
            s.kind,
            s.applied_from,
            s.applied_to,
            s.is_new
           FROM (dv_standing s
             CROSS JOIN dv_bounds b)
          WHERE (s.applied_to >= b.since)
        ), dv_telling AS (
         SELECT l.delivery_id
           FROM (dv_live l
             LEFT JOIN dv_known r ON (((r.kind = 'replay'::text) AND (r.origin_id = l.origin_id) AND (r.delivery_id > l.delivery_id))))
          WHERE (r.delivery_id IS NULL)
        ), dv_fresh AS (
         SELECT dv_known.delivery_id
           FROM dv_known
          WHERE (dv_known.origin_id IN ( SELECT dv_known_1.origin_id
                   FROM dv_known dv_known_1
                  WHERE dv_known_1.is_new))
        ), dv_fresh_rows AS (
         SELECT s.dv_hashkey_hub_customer,
            s.name,
            s.email,
            s.credit,
            s.city,
            s.dv_hashdiff_sat_profile,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_origin_id AS dv_claim
           FROM staging.stg_core_customers s
          WHERE (s.dv_delivery_id IN ( SELECT dv_fresh.delivery_id
                   FROM dv_fresh))
        ), dv_touched AS (
         SELECT dv_fresh_rows.dv_hashkey_hub_customer
           FROM dv_fresh_rows
        UNION
         SELECT trp_core_customers.dv_hashkey_hub_customer
           FROM staging.trp_core_customers
          WHERE (trp_core_customers.dv_delivery_id IN ( SELECT dv_fresh.delivery_id
                   FROM dv_fresh))
        ), dv_rows AS (
         SELECT s.dv_hashkey_hub_customer,
            s.name,
            s.email,
            s.credit,
            s.city,
            s.dv_hashdiff_sat_profile,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_claim
           FROM dv_fresh_rows s
          WHERE ((s.dv_delivery_id IN ( SELECT dv_telling.delivery_id
                   FROM dv_telling)) AND (s.dv_applied_timestamp >= ( SELECT dv_bounds.since
                   FROM dv_bounds)) AND ((s.dv_delivery_id > ( SELECT dv_bounds.last_before_gap
                   FROM dv_bounds)) OR (s.dv_applied_timestamp > ( SELECT dv_bounds.gap
                   FROM dv_bounds))))
        UNION ALL
         SELECT s.dv_hashkey_hub_customer,
            s.name,
            s.email,
            s.credit,
            s.city,
            s.dv_hashdiff_sat_profile,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_origin_id AS dv_claim
           FROM staging.stg_core_customers s
          WHERE ((s.dv_delivery_id IN ( SELECT dv_telling.delivery_id
                   FROM dv_telling
                EXCEPT
                 SELECT dv_fresh.delivery_id
                   FROM dv_fresh)) AND (s.dv_applied_timestamp >= ( SELECT dv_bounds.since
                   FROM dv_bounds)) AND ((s.dv_delivery_id > ( SELECT dv_bounds.last_before_gap
                   FROM dv_bounds)) OR (s.dv_applied_timestamp > ( SELECT dv_bounds.gap
                   FROM dv_bounds))) AND (EXISTS ( SELECT 1
                   FROM dv_touched k
                  WHERE (k.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer))))
        ), dv_stored AS (
         SELECT ranked.dv_hashkey_hub_customer,
            ranked.dv_record_target,
            ranked.dv_childkey,
            ranked.dv_applied_timestamp,
            ranked.dv_hashdiff,
            ranked.dv_is_void,
            ranked.dv_delivery_id,
            ranked.dv_is_baseline,
            ranked.dv_rank
           FROM ( SELECT v.dv_hashkey_hub_customer,
                    v.dv_record_target,
                    v.dv_childkey,
                    v.dv_applied_timestamp,
                    v.dv_hashdiff,
                    v.dv_is_void,
                    v.dv_delivery_id,
                    (v.dv_applied_timestamp < b.since) AS dv_is_baseline,
                    row_number() OVER (PARTITION BY v.dv_hashkey_hub_customer, v.dv_record_target, v.dv_childkey,
                        CASE
                            WHEN (v.dv_applied_timestamp >= b.since) THEN v.dv_applied_timestamp
                            ELSE NULL::timestamp without time zone
                        END ORDER BY v.dv_applied_timestamp DESC, v.dv_load_timestamp DESC) AS dv_rank
                   FROM (vault.sat_seen v
                     CROSS JOIN dv_bounds b)
                  WHERE ((v.dv_sid > 0) AND (b.since IS NOT NULL) AND (v.dv_hashkey_hub_customer IN ( SELECT dv_touched.dv_hashkey_hub_customer
                           FROM dv_touched)))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_open_rejects AS (
         SELECT r.dv_hashkey_hub_customer,
            r.dv_applied_timestamp,
            r.dv_origin_id
           FROM staging.trp_core_customers r
          WHERE ((r.dv_delivery_id IN ( SELECT dv_live.delivery_id
                   FROM dv_live)) AND (NOT (EXISTS ( SELECT 1
                   FROM (dvflow.settlements e
                     JOIN dv_known k ON ((k.delivery_id = e.delivery_id)))
                  WHERE ((e.source = 'customers'::text) AND (e.reject_id = r.dv_reject_id))))))
        ), dv_traps AS (
         SELECT r.dv_hashkey_hub_customer,
            COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp) AS dv_applied_timestamp,
            r.dv_origin_id AS dv_claim
           FROM (dv_open_rejects r
             LEFT JOIN ( SELECT DISTINCT stg_core_customers.dv_origin_id,
                    stg_core_customers.dv_applied_timestamp
                   FROM staging.stg_core_customers
                  WHERE (stg_core_customers.dv_delivery_id IN ( SELECT dv_live.delivery_id
                           FROM dv_live
                          WHERE (dv_live.origin_id IN ( SELECT dv_open_rejects.dv_origin_id
                                   FROM dv_open_rejects
                                  WHERE (dv_open_rejects.dv_applied_timestamp IS NULL)))))) o ON (((o.dv_origin_id = r.dv_origin_id) AND (r.dv_applied_timestamp IS NULL))))
        )
 SELECT DISTINCT observed.dv_hashkey_hub_customer,
    'sat_profile'::text AS dv_record_target,
    decode('0000000000000000000000000000000000000000'::text, 'hex'::text) AS dv_childkey,
    observed.dv_applied_timestamp,
    observed.dv_delivery_id,
    observed.dv_recordsource,
    observed.dv_hashdiff
   FROM ( SELECT ranked.dv_hashkey_hub_customer,
            ranked.dv_applied_timestamp,
            ranked.dv_delivery_id,
            ranked.dv_row_number,
            ranked.dv_recordsource,
            ranked.dv_hashdiff_sat_profile AS dv_hashdiff,
            ranked.name,
            ranked.email,
            ranked.credit,
                CASE
                    WHEN (ranked.dv_delivery_id >= 7) THEN ranked.city
                    ELSE NULL::text
                END AS city
           FROM ( SELECT r.dv_hashkey_hub_customer,
                    r.name,
                    r.email,
                    r.credit,
                    r.city,
                    r.dv_hashdiff_sat_profile,
                    r.dv_applied_timestamp,
                    r.dv_delivery_id,
                    r.dv_origin_id,
                    r.dv_row_number,
                    r.dv_recordsource,
                    r.dv_claim,
                    row_number() OVER (PARTITION BY r.dv_hashkey_hub_customer, r.dv_applied_timestamp ORDER BY r.dv_origin_id DESC, r.dv_row_number) AS dv_rank
                   FROM dv_rows r) ranked
          WHERE (ranked.dv_rank = 1)) observed;
CREATE VIEW staging.trp_app_events AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.who IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.who, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_customer
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.who,
            ((l.who IS NULL) AND (COALESCE(btrim(r.who, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0
           FROM (errors.rej_events r
             JOIN landing.events l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE VIEW staging.trp_core_payments AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.payer IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.payer, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_account_payer,
        CASE
            WHEN ((trapped.payee IS NOT NULL) AND (NOT trapped.dv_unreadable_1)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.payee, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_account_payee
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.payer,
            ((l.payer IS NULL) AND (COALESCE(btrim(r.payer, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0,
            l.payee,
            ((l.payee IS NULL) AND (COALESCE(btrim(r.payee, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_1
           FROM (errors.rej_payments r
             JOIN landing.payments l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE TABLE vault.hub_account (
    dv_hashkey_hub_account bytea NOT NULL,
    account_no text NOT NULL,
    dv_collisioncode text NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE VIEW vault.hub_branch AS
 SELECT t.dv_hashkey_hub_branch,
    t.branch_bk AS branch_code,
    COALESCE(t.dv_collisioncode, 'default'::text) AS dv_collisioncode,
    COALESCE(t.dv_applied_timestamp, t.dv_load_timestamp) AS dv_applied_timestamp,
    COALESCE(t.dv_load_timestamp, t.dv_applied_timestamp) AS dv_load_timestamp,
    COALESCE(t.dv_recordsource, 'N/A'::text) AS dv_recordsource,
    COALESCE(t.dv_tenant_id, 'default'::text) AS dv_tenant_id,
    COALESCE(t.dv_task_id, 'N/A'::text) AS dv_task_id,
    COALESCE(t.dv_jira_id, 'N/A'::text) AS dv_jira_id,
    COALESCE(t.dv_user_id, 'N/A'::text) AS dv_user_id,
    t.dv_delivery_id
   FROM legacy.h_branch t;
CREATE VIEW vault.lnk_signing AS
 SELECT t.dv_hashkey_lnk_signing,
    t.dv_hashkey_hub_account,
    t.dv_hashkey_hub_customer_signer,
    COALESCE(t.dv_applied_timestamp, t.dv_load_timestamp) AS dv_applied_timestamp,
    COALESCE(t.dv_load_timestamp, t.dv_applied_timestamp) AS dv_load_timestamp,
    COALESCE(t.dv_recordsource, 'N/A'::text) AS dv_recordsource,
    COALESCE(t.dv_tenant_id, 'default'::text) AS dv_tenant_id,
    COALESCE(t.dv_task_id, 'N/A'::text) AS dv_task_id,
    COALESCE(t.dv_jira_id, 'N/A'::text) AS dv_jira_id,
    COALESCE(t.dv_user_id, 'N/A'::text) AS dv_user_id,
    t.dv_delivery_id
   FROM legacy.l_signing t;
CREATE TABLE vault.sat_bv_nh_customer_stream (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_childkey bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    customer_id text,
    dv_collisioncode text,
    activity text,
    activity_id text,
    anonymous_customer_id text,
    feature_json jsonb,
    revenue_impact numeric(18,2),
    link text
);
CREATE TABLE vault.sat_bv_rating (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    is_good boolean
);
CREATE TABLE vault.sat_paid (
    dv_hashkey_hub_account bytea NOT NULL,
    dv_childkey bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    payment_no text,
    amount bigint
);
CREATE VIEW vault.sat_terms AS
 SELECT t.dv_hashkey_hub_account,
    t.dv_hashdiff,
    t.dv_sid,
    COALESCE(t.dv_is_void, false) AS dv_is_void,
    COALESCE(t.dv_applied_timestamp, t.dv_load_timestamp) AS dv_applied_timestamp,
    COALESCE(t.dv_load_timestamp, t.dv_applied_timestamp) AS dv_load_timestamp,
    COALESCE(t.dv_recordsource, 'N/A'::text) AS dv_recordsource,
    COALESCE(t.dv_tenant_id, 'default'::text) AS dv_tenant_id,
    COALESCE(t.dv_task_id, 'N/A'::text) AS dv_task_id,
    COALESCE(t.dv_jira_id, 'N/A'::text) AS dv_jira_id,
    COALESCE(t.dv_user_id, 'N/A'::text) AS dv_user_id,
    t.dv_delivery_id,
    t.product_name AS product,
    t.signers
   FROM legacy.s_terms t
  WHERE (t.dv_sid > 0)
UNION ALL
 SELECT decode('0000000000000000000000000000000000000000'::text, 'hex'::text) AS dv_hashkey_hub_account,
    decode('0000000000000000000000000000000000000000'::text, 'hex'::text) AS dv_hashdiff,
    (0)::bigint AS dv_sid,
    false AS dv_is_void,
    '1900-01-01 00:00:00'::timestamp without time zone AS dv_applied_timestamp,
    '1900-01-01 00:00:00'::timestamp without time zone AS dv_load_timestamp,
    'GHOST'::text AS dv_recordsource,
    'GHOST'::text AS dv_tenant_id,
    'GHOST'::text AS dv_task_id,
    'GHOST'::text AS dv_jira_id,
    'GHOST'::text AS dv_user_id,
    NULL::bigint AS dv_delivery_id,
    NULL::text AS product,
    NULL::text AS signers;
CREATE VIEW vault.vh_sat_bv_nh_customer_stream AS
 WITH dv_in_force AS (
         SELECT sat_bv_nh_customer_stream.dv_hashkey_hub_customer,
            sat_bv_nh_customer_stream.dv_childkey,
            sat_bv_nh_customer_stream.dv_applied_timestamp,
            sat_bv_nh_customer_stream.dv_load_timestamp,
            sat_bv_nh_customer_stream.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_bv_nh_customer_stream.dv_hashkey_hub_customer, sat_bv_nh_customer_stream.dv_childkey, sat_bv_nh_customer_stream.dv_applied_timestamp ORDER BY sat_bv_nh_customer_stream.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_bv_nh_customer_stream
          WHERE (sat_bv_nh_customer_stream.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_childkey,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer, f.dv_childkey ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_childkey,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer, c.dv_childkey ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_childkey,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.customer_id,
    s.dv_collisioncode,
    s.activity,
    s.activity_id,
    s.anonymous_customer_id,
    s.feature_json,
    s.revenue_impact,
    s.link
   FROM (vault.sat_bv_nh_customer_stream s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_childkey = s.dv_childkey) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_bv_nh_customer_stream AS
 SELECT vh_sat_bv_nh_customer_stream.dv_hashkey_hub_customer,
    vh_sat_bv_nh_customer_stream.dv_childkey,
    vh_sat_bv_nh_customer_stream.dv_hashdiff,
    vh_sat_bv_nh_customer_stream.dv_sid,
    vh_sat_bv_nh_customer_stream.dv_is_void,
    vh_sat_bv_nh_customer_stream.dv_applied_timestamp,
    vh_sat_bv_nh_customer_stream.dv_load_timestamp,
    vh_sat_bv_nh_customer_stream.dv_recordsource,
    vh_sat_bv_nh_customer_stream.dv_tenant_id,
    vh_sat_bv_nh_customer_stream.dv_task_id,
    vh_sat_bv_nh_customer_stream.dv_jira_id,
    vh_sat_bv_nh_customer_stream.dv_user_id,
    vh_sat_bv_nh_customer_stream.dv_delivery_id,
    vh_sat_bv_nh_customer_stream.dv_applied_timestamp_end,
    vh_sat_bv_nh_customer_stream.dv_currentflag,
    vh_sat_bv_nh_customer_stream.customer_id,
    vh_sat_bv_nh_customer_stream.dv_collisioncode,
    vh_sat_bv_nh_customer_stream.activity,
    vh_sat_bv_nh_customer_stream.activity_id,
    vh_sat_bv_nh_customer_stream.anonymous_customer_id,
    vh_sat_bv_nh_customer_stream.feature_json,
    vh_sat_bv_nh_customer_stream.revenue_impact,
    vh_sat_bv_nh_customer_stream.link
   FROM vault.vh_sat_bv_nh_customer_stream
  WHERE (vh_sat_bv_nh_customer_stream.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_bv_rating AS
 WITH dv_in_force AS (
         SELECT sat_bv_rating.dv_hashkey_hub_customer,
            sat_bv_rating.dv_applied_timestamp,
            sat_bv_rating.dv_load_timestamp,
            sat_bv_rating.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_bv_rating.dv_hashkey_hub_customer, sat_bv_rating.dv_applied_timestamp ORDER BY sat_bv_rating.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_bv_rating
          WHERE (sat_bv_rating.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.is_good
   FROM (vault.sat_bv_rating s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_bv_rating AS
 SELECT vh_sat_bv_rating.dv_hashkey_hub_customer,
    vh_sat_bv_rating.dv_hashdiff,
    vh_sat_bv_rating.dv_sid,
    vh_sat_bv_rating.dv_is_void,
    vh_sat_bv_rating.dv_applied_timestamp,
    vh_sat_bv_rating.dv_load_timestamp,
    vh_sat_bv_rating.dv_recordsource,
    vh_sat_bv_rating.dv_tenant_id,
    vh_sat_bv_rating.dv_task_id,
    vh_sat_bv_rating.dv_jira_id,
    vh_sat_bv_rating.dv_user_id,
    vh_sat_bv_rating.dv_delivery_id,
    vh_sat_bv_rating.dv_applied_timestamp_end,
    vh_sat_bv_rating.dv_currentflag,
    vh_sat_bv_rating.is_good
   FROM vault.vh_sat_bv_rating
  WHERE (vh_sat_bv_rating.dv_currentflag = 1);
CREATE VIEW vault.vc_sat_nh_rv_customer_app AS
 SELECT vh_sat_nh_rv_customer_app.dv_hashkey_hub_customer,
    vh_sat_nh_rv_customer_app.dv_childkey,
    vh_sat_nh_rv_customer_app.dv_hashdiff,
    vh_sat_nh_rv_customer_app.dv_sid,
    vh_sat_nh_rv_customer_app.dv_is_void,
    vh_sat_nh_rv_customer_app.dv_applied_timestamp,
    vh_sat_nh_rv_customer_app.dv_load_timestamp,
    vh_sat_nh_rv_customer_app.dv_recordsource,
    vh_sat_nh_rv_customer_app.dv_tenant_id,
    vh_sat_nh_rv_customer_app.dv_task_id,
    vh_sat_nh_rv_customer_app.dv_jira_id,
    vh_sat_nh_rv_customer_app.dv_user_id,
    vh_sat_nh_rv_customer_app.dv_delivery_id,
    vh_sat_nh_rv_customer_app.dv_applied_timestamp_end,
    vh_sat_nh_rv_customer_app.dv_currentflag,
    vh_sat_nh_rv_customer_app.dv_event_code,
    vh_sat_nh_rv_customer_app.dv_event_id,
    vh_sat_nh_rv_customer_app.dv_object
   FROM vault.vh_sat_nh_rv_customer_app
  WHERE (vh_sat_nh_rv_customer_app.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_open AS
 WITH dv_in_force AS (
         SELECT sat_open.dv_hashkey_hub_account,
            sat_open.dv_applied_timestamp,
            sat_open.dv_load_timestamp,
            sat_open.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_open.dv_hashkey_hub_account, sat_open.dv_applied_timestamp ORDER BY sat_open.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_open
          WHERE (sat_open.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_account,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_account ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_account,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_account ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_account,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.dv_status
   FROM (vault.sat_open s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_account = s.dv_hashkey_hub_account) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_open AS
 SELECT vh_sat_open.dv_hashkey_hub_account,
    vh_sat_open.dv_hashdiff,
    vh_sat_open.dv_sid,
    vh_sat_open.dv_is_void,
    vh_sat_open.dv_applied_timestamp,
    vh_sat_open.dv_load_timestamp,
    vh_sat_open.dv_recordsource,
    vh_sat_open.dv_tenant_id,
    vh_sat_open.dv_task_id,
    vh_sat_open.dv_jira_id,
    vh_sat_open.dv_user_id,
    vh_sat_open.dv_delivery_id,
    vh_sat_open.dv_applied_timestamp_end,
    vh_sat_open.dv_currentflag,
    vh_sat_open.dv_status
   FROM vault.vh_sat_open
  WHERE (vh_sat_open.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_owner AS
 WITH dv_in_force AS (
         SELECT sat_owner.dv_hashkey_lnk_ownership,
            sat_owner.dv_applied_timestamp,
            sat_owner.dv_load_timestamp,
            sat_owner.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_owner.dv_hashkey_lnk_ownership, sat_owner.dv_applied_timestamp ORDER BY sat_owner.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_owner
          WHERE (sat_owner.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_lnk_ownership,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_lnk_ownership ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_lnk_ownership,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_lnk_ownership ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_lnk_ownership,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.dv_start_date,
    s.dv_end_date
   FROM (vault.sat_owner s
     JOIN dv_intervals i ON (((i.dv_hashkey_lnk_ownership = s.dv_hashkey_lnk_ownership) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_owner AS
 SELECT vh_sat_owner.dv_hashkey_lnk_ownership,
    vh_sat_owner.dv_hashdiff,
    vh_sat_owner.dv_sid,
    vh_sat_owner.dv_is_void,
    vh_sat_owner.dv_applied_timestamp,
    vh_sat_owner.dv_load_timestamp,
    vh_sat_owner.dv_recordsource,
    vh_sat_owner.dv_tenant_id,
    vh_sat_owner.dv_task_id,
    vh_sat_owner.dv_jira_id,
    vh_sat_owner.dv_user_id,
    vh_sat_owner.dv_delivery_id,
    vh_sat_owner.dv_applied_timestamp_end,
    vh_sat_owner.dv_currentflag,
    vh_sat_owner.dv_start_date,
    vh_sat_owner.dv_end_date
   FROM vault.vh_sat_owner
  WHERE (vh_sat_owner.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_paid AS
 WITH dv_in_force AS (
         SELECT sat_paid.dv_hashkey_hub_account,
            sat_paid.dv_childkey,
            sat_paid.dv_applied_timestamp,
            sat_paid.dv_load_timestamp,
            sat_paid.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_paid.dv_hashkey_hub_account, sat_paid.dv_childkey, sat_paid.dv_applied_timestamp ORDER BY sat_paid.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_paid
          WHERE (sat_paid.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_account,
            f.dv_childkey,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_account, f.dv_childkey ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_account,
            c.dv_childkey,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_account, c.dv_childkey ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_account,
    s.dv_childkey,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.payment_no,
    s.amount
   FROM (vault.sat_paid s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_account = s.dv_hashkey_hub_account) AND (i.dv_childkey = s.dv_childkey) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_paid AS
 SELECT vh_sat_paid.dv_hashkey_hub_account,
    vh_sat_paid.dv_childkey,
    vh_sat_paid.dv_hashdiff,
    vh_sat_paid.dv_sid,
    vh_sat_paid.dv_is_void,
    vh_sat_paid.dv_applied_timestamp,
    vh_sat_paid.dv_load_timestamp,
    vh_sat_paid.dv_recordsource,
    vh_sat_paid.dv_tenant_id,
    vh_sat_paid.dv_task_id,
    vh_sat_paid.dv_jira_id,
    vh_sat_paid.dv_user_id,
    vh_sat_paid.dv_delivery_id,
    vh_sat_paid.dv_applied_timestamp_end,
    vh_sat_paid.dv_currentflag,
    vh_sat_paid.payment_no,
    vh_sat_paid.amount
   FROM vault.vh_sat_paid
  WHERE (vh_sat_paid.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_phones AS
 WITH dv_in_force AS (
         SELECT sat_phones.dv_hashkey_hub_branch,
            sat_phones.dv_applied_timestamp,
            sat_phones.dv_load_timestamp,
            sat_phones.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_phones.dv_hashkey_hub_branch, sat_phones.dv_applied_timestamp ORDER BY sat_phones.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_phones
          WHERE (sat_phones.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_branch,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_branch ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_branch,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_branch ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_branch,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.dv_sequence,
    s.line,
    s.phone
   FROM (vault.sat_phones s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_branch = s.dv_hashkey_hub_branch) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_phones AS
 SELECT vh_sat_phones.dv_hashkey_hub_branch,
    vh_sat_phones.dv_hashdiff,
    vh_sat_phones.dv_sid,
    vh_sat_phones.dv_is_void,
    vh_sat_phones.dv_applied_timestamp,
    vh_sat_phones.dv_load_timestamp,
    vh_sat_phones.dv_recordsource,
    vh_sat_phones.dv_tenant_id,
    vh_sat_phones.dv_task_id,
    vh_sat_phones.dv_jira_id,
    vh_sat_phones.dv_user_id,
    vh_sat_phones.dv_delivery_id,
    vh_sat_phones.dv_applied_timestamp_end,
    vh_sat_phones.dv_currentflag,
    vh_sat_phones.dv_sequence,
    vh_sat_phones.line,
    vh_sat_phones.phone
   FROM vault.vh_sat_phones
  WHERE (vh_sat_phones.dv_currentflag = 1);
CREATE VIEW vault.vc_sat_profile AS
 SELECT vh_sat_profile.dv_hashkey_hub_customer,
    vh_sat_profile.dv_hashdiff,
    vh_sat_profile.dv_sid,
    vh_sat_profile.dv_is_void,
    vh_sat_profile.dv_applied_timestamp,
    vh_sat_profile.dv_load_timestamp,
    vh_sat_profile.dv_recordsource,
    vh_sat_profile.dv_tenant_id,
    vh_sat_profile.dv_task_id,
    vh_sat_profile.dv_jira_id,
    vh_sat_profile.dv_user_id,
    vh_sat_profile.dv_delivery_id,
    vh_sat_profile.dv_applied_timestamp_end,
    vh_sat_profile.dv_currentflag,
    vh_sat_profile.name,
    vh_sat_profile.email,
    vh_sat_profile.credit,
    vh_sat_profile.city
   FROM vault.vh_sat_profile
  WHERE (vh_sat_profile.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_seen AS
 WITH dv_in_force AS (
         SELECT sat_seen.dv_hashkey_hub_customer,
            sat_seen.dv_record_target,
            sat_seen.dv_childkey,
            sat_seen.dv_applied_timestamp,
            sat_seen.dv_load_timestamp,
            sat_seen.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_seen.dv_hashkey_hub_customer, sat_seen.dv_record_target, sat_seen.dv_childkey, sat_seen.dv_applied_timestamp ORDER BY sat_seen.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_seen
          WHERE (sat_seen.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_record_target,
            f.dv_childkey,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer, f.dv_record_target, f.dv_childkey ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_record_target,
            c.dv_childkey,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer, c.dv_record_target, c.dv_childkey ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_record_target,
    s.dv_childkey,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag
   FROM (vault.sat_seen s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_record_target = s.dv_record_target) AND (i.dv_childkey = s.dv_childkey) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_seen AS
 SELECT vh_sat_seen.dv_hashkey_hub_customer,
    vh_sat_seen.dv_record_target,
    vh_sat_seen.dv_childkey,
    vh_sat_seen.dv_hashdiff,
    vh_sat_seen.dv_sid,
    vh_sat_seen.dv_is_void,
    vh_sat_seen.dv_applied_timestamp,
    vh_sat_seen.dv_load_timestamp,
    vh_sat_seen.dv_recordsource,
    vh_sat_seen.dv_tenant_id,
    vh_sat_seen.dv_task_id,
    vh_sat_seen.dv_jira_id,
    vh_sat_seen.dv_user_id,
    vh_sat_seen.dv_delivery_id,
    vh_sat_seen.dv_applied_timestamp_end,
    vh_sat_seen.dv_currentflag
   FROM vault.vh_sat_seen
  WHERE (vh_sat_seen.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_terms AS
 WITH dv_in_force AS (
         SELECT sat_terms.dv_hashkey_hub_account,
            sat_terms.dv_applied_timestamp,
            sat_terms.dv_load_timestamp,
            sat_terms.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_terms.dv_hashkey_hub_account, sat_terms.dv_applied_timestamp ORDER BY sat_terms.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_terms
          WHERE (sat_terms.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_account,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_account ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_account,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_account ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_account,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.product,
    s.signers
   FROM (vault.sat_terms s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_account = s.dv_hashkey_hub_account) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_terms AS
 SELECT vh_sat_terms.dv_hashkey_hub_account,
    vh_sat_terms.dv_hashdiff,
    vh_sat_terms.dv_sid,
    vh_sat_terms.dv_is_void,
    vh_sat_terms.dv_applied_timestamp,
    vh_sat_terms.dv_load_timestamp,
    vh_sat_terms.dv_recordsource,
    vh_sat_terms.dv_tenant_id,
    vh_sat_terms.dv_task_id,
    vh_sat_terms.dv_jira_id,
    vh_sat_terms.dv_user_id,
    vh_sat_terms.dv_delivery_id,
    vh_sat_terms.dv_applied_timestamp_end,
    vh_sat_terms.dv_currentflag,
    vh_sat_terms.product,
    vh_sat_terms.signers
   FROM vault.vh_sat_terms
  WHERE (vh_sat_terms.dv_currentflag = 1);
INSERT INTO dvflow.alerts VALUES
	('customers', 'team', 'rejects', '1', '2026-12-26 20:40:58.332661'),
	('branches', 'team', 'overdue', '2026-12-26T20:40:58.675526', '2026-12-26 20:40:58.684856'),
	('customers', 'team', 'drift', '4 added city ', '2026-12-26 20:40:59.533941'),
	('branches', 'team', 'drift', '2 retyped line integer to bigint', '2026-12-26 20:40:59.770262'),
	('branches', 'team', 'overdue', '2026-12-26T20:40:59.761990', '2026-12-26 20:40:59.771992'),
	('customers', 'team', 'rejects', '7', '2026-12-26 20:41:00.277213'),
	('customers', 'team', 'held', '3e4cfbefac9529938e52b8e491303d91', '2026-12-26 20:41:00.278644'),
	('customers', 'team', 'drift', '7 retyped credit most values are not a valid decimal(8,2)', '2026-12-26 20:41:00.281041'),
	('customers', 'team', 'drift', '8 removed credit ', '2026-12-26 20:41:00.281041'),
	('branches', 'team', 'held', 'a3fb8a84731fb34e5960fc20d2321287', '2026-12-26 20:41:00.350482');
INSERT INTO dvflow.arrivals VALUES
	('customers', 1, 'customers/2024-01-01.csv', 'landed', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.319026', '124:1798317657999704255:1798317657999704255:2161614', '24fa7888d83ce793e843f4bfea165e5cf3d1ad665610aa0ba1082a078b8c5045', '2024-01-01 00:00:00', 1, NULL, NULL),
	('accounts', 1, 'accounts/2024-01-01.csv', 'landed', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.49309', '70:1798317657999832386:1798317657999832386:2161612', '846d15974d4a6fbfae600fb395872ebc090d512e001176985ce038448ff07f8a', '2024-01-01 00:00:00', 1, NULL, NULL),
	('branches', 1, 'raw.branches', 'landed', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.680043', '2:-5400970423314181899:4', NULL, NULL, 1, NULL, NULL),
	('payments', 1, 'raw.payments', 'landed', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.757148', '2:2490896775591551723:7', NULL, NULL, 1, NULL, NULL),
	('events', 1, 'raw.events', 'landed', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.830508', '2:1868304036385915970:3', NULL, NULL, 1, NULL, NULL),
	('customers', 2, 'customers/2024-01-03.csv', 'landed', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.4704', '58:1798317659317671518:1798317659317671518:2161367', 'a635ff5e222be3ea4aa393a3b81e5571ea023b33d777d78083063ed654aa214b', '2024-01-03 00:00:00', 4, NULL, NULL),
	('customers', 3, 'customers/2024-01-04.csv', 'landed', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.514102', '60:1798317659317813480:1798317659317813480:2161368', '0adc10fcffee7a24c4e362f877d58a15648a62efa73a18092c40e6e3967e4429', '2024-01-04 00:00:00', 5, NULL, NULL),
	('accounts', 2, 'accounts/2024-01-05.csv', 'landed', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.656501', '70:1798317659317902592:1798317659317902592:2161369', '98fa5adcbcc8b057e6c53d67b11673d23451099a9a30cbcdcabc09acb1557e1c', '2024-01-05 00:00:00', 2, NULL, NULL),
	('branches', 2, 'raw.branches', 'landed', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.766107', '2:1876658867570543458:4', NULL, NULL, 2, NULL, NULL),
	('payments', 2, 'raw.payments', 'landed', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.808102', '3:-20866512617863528466:7', NULL, NULL, 2, NULL, NULL),
	('events', 2, 'raw.events', 'landed', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.863015', '4:1735519005938667976:3', NULL, NULL, 2, NULL, NULL),
	('customers', 4, 'customers/2024-01-06.csv', 'landed', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.232926', '108:1798317660079840363:1798317660079840363:2161540', 'f4e5f42bb800be2b459071f1a1ae6df7db3662feeac58c0dadbdb93a940ce316', '2024-01-06 00:00:00', 7, NULL, NULL),
	('customers', 5, 'customers/2024-01-07.csv', 'landed', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.265976', '47:1798317660079971779:1798317660079971779:2161544', '54f253b3d0adefe61a33c299c625ff1892ef7edab04b7e8e3024df224ec9434c', '2024-01-07 00:00:00', 8, NULL, NULL),
	('customers', 6, 'customers/undated.csv', 'held', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.267919', '22:1798317660080047251:1798317660080047251:2161545', 'afeec8c54a4e78e2ef9c2ced14fb600718f1deab4e8619cc49ebf4a90ad0fcc3', NULL, NULL, 'Neither the name nor a directory of ''customers/undated.csv'' holds a date with the year first. Name the file like customers_2024-03-01.csv or customers_2024-03-01T08-00-00Z.csv, or set ''applied_timestamp: {column: NAME}'' on the source.', '8f870c82c608d21113cd91988e539efce83ec17f014c63d71f5231d4a685cd83'),
	('branches', 3, 'raw.branches', 'held', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.347272', NULL, NULL, NULL, NULL, 'The table is empty, which in a full delivery would mean that every key is gone. Fill it and run again, or dismiss this read.', '8f870c82c608d21113cd91988e539efce83ec17f014c63d71f5231d4a685cd83');
INSERT INTO dvflow.consumed VALUES
	('hub_customer__customers', 1, 1),
	('sat_profile', 1, 1),
	('sat_seen', 1, 1),
	('psa_accounts', 1, 1),
	('hub_account__accounts', 1, 1),
	('hub_customer__accounts', 1, 1),
	('lnk_ownership__accounts', 1, 1),
	('lnk_signing__accounts', 1, 1),
	('sat_terms', 1, 1),
	('sat_open', 1, 1),
	('sat_owner', 1, 1),
	('hub_branch__branches', 1, 1),
	('sat_phones', 1, 1),
	('hub_account__payments', 1, 1),
	('sat_paid', 1, 1),
	('hub_customer__events', 1, 1),
	('sat_nh_rv_customer_app', 1, 1),
	('sat_bv_nh_customer_stream', 1, 1),
	('sat_bv_rating', 1, 1),
	('hub_customer__customers', 2, 2),
	('hub_customer__customers', 3, 2),
	('hub_customer__customers', 4, 2),
	('hub_customer__customers', 5, 2),
	('sat_profile', 2, 2),
	('sat_profile', 3, 2),
	('sat_profile', 4, 2),
	('sat_profile', 5, 2),
	('sat_seen', 2, 2),
	('sat_seen', 3, 2),
	('sat_seen', 4, 2),
	('sat_seen', 5, 2),
	('psa_accounts', 2, 2),
	('hub_account__accounts', 2, 2),
	('hub_customer__accounts', 2, 2),
	('lnk_ownership__accounts', 2, 2),
	('lnk_signing__accounts', 2, 2),
	('sat_terms', 2, 2),
	('sat_open', 2, 2),
	('sat_owner', 2, 2),
	('hub_branch__branches', 2, 2),
	('sat_phones', 2, 2),
	('hub_account__payments', 2, 2),
	('sat_paid', 2, 2),
	('hub_customer__events', 2, 2),
	('sat_nh_rv_customer_app', 2, 2),
	('sat_bv_nh_customer_stream', 2, 2),
	('sat_bv_rating', 2, 2),
	('hub_customer__customers', 6, 3),
	('sat_profile', 6, 3),
	('sat_seen', 6, 3),
	('sat_bv_rating', 3, 3),
	('hub_customer__customers', 7, 4),
	('hub_customer__customers', 8, 4),
	('sat_profile', 7, 4),
	('sat_profile', 8, 4),
	('sat_seen', 7, 4),
	('sat_seen', 8, 4),
	('sat_bv_rating', 4, 4);
INSERT INTO dvflow.dedups VALUES
	('payments', 'v3', '7f621ceeb57b7bd3537cbfff95cf75f29b844be9d44d3af0c455d861a338bfb0 key [payment_no] and ranking [_ingested_at desc, _id desc]', 5, 5, 2, '2024-01-03 00:00:00', '2024-01-03 00:00:00', '2026-12-26 20:41:00.115418', '2026-12-26 20:41:00.115418', '2024-01-05 00:00:00', '2026-12-26 20:40:59.396945', NULL, NULL),
	('clicks', 'v1', '5c28b3874d1aeff4e00092612175c26920c17286e21ecb1f0313ac6fba8953ff key [page, visitor] and ranking [_ingested_at desc, _id desc]', 3, 3, 1, NULL, NULL, '2026-12-26 20:41:00.121974', '2026-12-26 20:41:00.121974', NULL, '2026-12-26 20:41:00.121974', NULL, NULL);
INSERT INTO dvflow.deliveries VALUES
	('customers', 1, 1, 'file', 'customers/2024-01-01.csv', '24fa7888d83ce793e843f4bfea165e5cf3d1ad665610aa0ba1082a078b8c5045', '2024-01-01 00:00:00', '2024-01-01 00:00:00', 4, 2, 2, '{"id": "", "name": "", "email": "", "credit": ""}', '["dv_hashkey_hub_customer"]', NULL, '963ed048697b4bdaba0d17b13831fdb7', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.312435'),
	('accounts', 1, 1, 'file', 'accounts/2024-01-01.csv', '846d15974d4a6fbfae600fb395872ebc090d512e001176985ce038448ff07f8a', '2024-01-01 00:00:00', '2024-01-01 00:00:00', 2, 2, 0, '{"account_no": "", "owner": "", "signers": "", "product": ""}', '["dv_hashkey_hub_account", "persistent staging"]', NULL, '0e30154873ed409b8d8b2aac8c450f70', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.485273'),
	('branches', 1, 1, 'table', 'raw.branches', NULL, '2024-01-01 00:00:00', '2024-01-01 00:00:00', 2, 2, 0, '{"code": "text", "line": "integer", "phone": "text", "listed_at": "timestamp without time zone"}', '[]', NULL, 'd0e09e627da84ed5b46d5bc8f65f49bd', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.675526'),
	('payments', 1, 1, 'table', 'raw.payments', NULL, '2024-01-02 00:00:00', '2024-01-02 00:00:00', 2, 2, 0, '{"_id": "bigint", "_ingested_at": "timestamp without time zone", "payment_no": "text", "payer": "text", "payee": "text", "amount": "bigint", "booked_at": "timestamp without time zone"}', '["dv_hashkey_hub_account_payer payment_no"]', NULL, '5cb3743e65d540ffaa157bfbd73708a3', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.750417'),
	('events', 1, 1, 'table', 'raw.events', NULL, '2024-01-01 00:00:00', '2024-01-03 00:00:00', 2, 2, 0, '{"body": "text", "happened_at": "timestamp without time zone", "sent_at": "timestamp without time zone"}', '["dv_hashkey_hub_customer dv_event_code dv_event_id"]', NULL, 'b6d429b82d434c6396e68ec9ca5e8fe9', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.823871'),
	('bv_customer_activity', 1, 1, 'evaluation', NULL, '110840750653f9baab96aca52b0d10fcc1ce987f6bbae36df7d5cb56b05dc229', '0001-01-01 00:00:00', '9999-12-31 00:00:00', 0, 0, 0, NULL, NULL, NULL, '6e473b2b6f0b4260b8d90456c0b90095', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.882128'),
	('bv_rating', 1, 1, 'evaluation', NULL, '2cc00addb6cb970c9cff340a5b1f0f10491523e6ffae06c2da7e5f00a68ca5c6', '0001-01-01 00:00:00', '9999-12-31 00:00:00', 0, 0, 0, NULL, NULL, NULL, '4dda46187db54025abb594a593bc76fd', 'run_20261226T204058_9185f332', 'loader', '2026-12-26 20:40:58.926985'),
	('customers', 2, 1, 'resubmission', 'rejects.csv', NULL, '2024-01-01 00:00:00', '2024-01-01 00:00:00', 1, 1, 0, '{}', '[]', NULL, '88e0886e02be464f8d8f051359ddbea3', 'run_20261226T204059_23acc7ce', 'loader', '2026-12-26 20:40:59.256921'),
	('customers', 3, 1, 'dismissal', NULL, NULL, '2024-01-01 00:00:00', '2024-01-01 00:00:00', 0, 0, 0, NULL, NULL, 'Not a customer', '703123f449e54a469ab4b5f3b67c012e', 'run_20261226T204059_06abdb76', 'loader', '2026-12-26 20:40:59.313979'),
	('customers', 4, 4, 'file', 'customers/2024-01-03.csv', 'a635ff5e222be3ea4aa393a3b81e5571ea023b33d777d78083063ed654aa214b', '2024-01-03 00:00:00', '2024-01-03 00:00:00', 1, 1, 0, '{"id": "", "name": "", "email": "", "credit": "", "city": ""}', '["dv_hashkey_hub_customer"]', NULL, 'd4a844018058498da264b0fccbf2eff4', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.460999'),
	('customers', 5, 5, 'file', 'customers/2024-01-04.csv', '0adc10fcffee7a24c4e362f877d58a15648a62efa73a18092c40e6e3967e4429', '2024-01-04 00:00:00', '2024-01-04 00:00:00', 1, 1, 0, '{"id": "", "name": "", "email": "", "credit": "", "city": ""}', '["dv_hashkey_hub_customer"]', NULL, 'd4a844018058498da264b0fccbf2eff4', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.508444'),
	('accounts', 2, 2, 'file', 'accounts/2024-01-05.csv', '98fa5adcbcc8b057e6c53d67b11673d23451099a9a30cbcdcabc09acb1557e1c', '2024-01-05 00:00:00', '2024-01-05 00:00:00', 2, 2, 0, '{"account_no": "", "owner": "", "signers": "", "product": ""}', '["dv_hashkey_hub_account", "persistent staging"]', NULL, '00f7c2ae77e64b1c99dc59d0e6fad603', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.650775'),
	('branches', 2, 2, 'table', 'raw.branches', NULL, '2024-01-05 00:00:00', '2024-01-05 00:00:00', 2, 2, 0, '{"code": "text", "line": "bigint", "phone": "text", "listed_at": "timestamp without time zone"}', '[]', NULL, 'f4343942053e475baa60041c22bf3dfe', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.76199'),
	('payments', 2, 2, 'table', 'raw.payments', NULL, '2024-01-02 00:00:00', '2024-01-05 00:00:00', 3, 3, 0, '{"_id": "bigint", "_ingested_at": "timestamp without time zone", "payment_no": "text", "payer": "text", "payee": "text", "amount": "bigint", "booked_at": "timestamp without time zone"}', '["dv_hashkey_hub_account_payer payment_no"]', NULL, '8e8cc9c54649486cbad88062ffee328d', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.802746'),
	('events', 2, 2, 'table', 'raw.events', NULL, '2024-01-05 00:00:00', '2024-01-05 00:00:00', 2, 2, 0, '{"body": "text", "happened_at": "timestamp without time zone", "sent_at": "timestamp without time zone"}', '[]', NULL, '54cd030296c54499bbb44b1b5ada3339', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.847431'),
	('bv_customer_activity', 2, 2, 'evaluation', NULL, '2bd1d1d8f3c0a4f06e50092355d6066ba48414ab820503cf9c1c63bc9831d90b', '0001-01-01 00:00:00', '9999-12-31 00:00:00', 0, 0, 0, NULL, NULL, NULL, '2a55eef4a14249cdaa73c9c97634d8cd', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.887769'),
	('bv_rating', 2, 2, 'evaluation', NULL, 'f7d2de51fcfe5603f305e0e43f41d09664c3b3946623c8d1bd68fdd345348637', '0001-01-01 00:00:00', '9999-12-31 00:00:00', 0, 0, 0, NULL, NULL, NULL, 'e76936c120bd47ffafcd1b4a465f973c', 'run_20261226T204059_222d0064', 'loader', '2026-12-26 20:40:59.910108'),
	('customers', 6, 5, 'retraction', NULL, NULL, '2024-01-04 00:00:00', '2024-01-04 00:00:00', 0, 0, 0, NULL, NULL, 'A test file', 'c6abb046ea004f8186e4c2d52e6e3634', 'run_20261226T204059_695310fe', 'loader', '2026-12-26 20:40:59.996349'),
	('bv_rating', 3, 3, 'evaluation', NULL, '15d051e8fbde5b7e9e84c24c47dee496dfc162a6f8e6c41048e88d802326104e', '0001-01-01 00:00:00', '9999-12-31 00:00:00', 0, 0, 0, NULL, NULL, NULL, '7e6c1be4148646babacf843eda408522', 'run_20261226T204059_695310fe', 'loader', '2026-12-26 20:41:00.045161'),
	('customers', 7, 7, 'file', 'customers/2024-01-06.csv', 'f4e5f42bb800be2b459071f1a1ae6df7db3662feeac58c0dadbdb93a940ce316', '2024-01-06 00:00:00', '2024-01-06 00:00:00', 3, 1, 2, '{"id": "", "name": "", "email": "", "credit": "", "city": ""}', '["dv_hashkey_hub_customer"]', NULL, 'd7c51739edd142bdb805f2289b4b6ffb', 'run_20261226T204100_bb7497fa', 'loader', '2026-12-26 20:41:00.225627'),
	('customers', 8, 8, 'file', 'customers/2024-01-07.csv', '54f253b3d0adefe61a33c299c625ff1892ef7edab04b7e8e3024df224ec9434c', '2024-01-07 00:00:00', '2024-01-07 00:00:00', 1, 1, 0, '{"id": "", "name": "", "email": "", "city": ""}', '["dv_hashkey_hub_customer"]', NULL, 'd7c51739edd142bdb805f2289b4b6ffb', 'run_20261226T204100_bb7497fa', 'loader', '2026-12-26 20:41:00.262466'),
	('bv_rating', 4, 4, 'evaluation', NULL, '97772847bf43894d170984a232e0c5df4417cc15831fd173b6518f3c866d4b08', '0001-01-01 00:00:00', '9999-12-31 00:00:00', 0, 0, 0, NULL, NULL, NULL, '4b259d6c1e1e4838b1936add3ce853e7', 'run_20261226T204100_bb7497fa', 'loader', '2026-12-26 20:41:00.372303');
INSERT INTO dvflow.deployments VALUES
	('customers', 1, '50d549160fccb6b7e857ddc85ee5829aac9f97642655c45b589279c5736a3d4a', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"credit": 1, "email": 1, "id": 1, "name": 1}, "fixed": {"column credit": {"protection": null, "type": "decimal(8,2)"}, "column email": {"protection": "token", "type": "text"}, "column id": {"protection": null, "type": "text"}, "column name": {"protection": null, "type": "text"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["id"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_profile": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_profile", "sequence": [], "tenant": ["default"], "type": "standard", "variant": "delta"}, "sat_seen": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_seen", "sequence": [], "tenant": ["default"], "type": "extended_tracking", "variant": "delta"}, "source customers": {"applied timestamp": "the file''s", "badge": "core", "delivery": "delta", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer__customers": ["{\"key columns\": [\"id\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"], "sat_seen": ["sat_profile"]}, "payloads": {"sat_profile": ["name", "email", "credit"], "sat_seen": []}, "satellites_from": {"sat_profile": 1, "sat_seen": 1}, "views": [[null, "errors", "err_customers_history"], [null, "errors", "err_customers"], [null, "staging", "stg_core_customers"], [null, "staging", "trp_core_customers"], [null, "vault", "vh_sat_profile"], [null, "vault", "vc_sat_profile"], [null, "staging", "stg_xt_customers_hub_customer_dv_hashkey_hub_customer"], [null, "vault", "vh_sat_seen"], [null, "vault", "vc_sat_seen"]]}', '2026-12-26 20:40:58.213277'),
	('accounts', 1, 'e3f56563c0fc7c714b86fe0517d2b5175f2807c672de54c414076d38a718a2f3', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"account_no": 1, "owner": 1, "product": 1, "signers": 1}, "fixed": {"column account_no": {"protection": null, "type": "text"}, "column owner": {"protection": null, "type": "text"}, "column product": {"protection": null, "type": "text"}, "column signers": {"protection": null, "type": "text"}, "dv_hashkey_hub_account": {"array": [], "collision code": ["default"], "key columns": ["account_no"], "key treatment": ["standard"], "tenant": ["default"]}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["owner"], "key treatment": ["standard"], "tenant": ["default"]}, "dv_hashkey_hub_customer_signer": {"array": ["delimited ''|'' signers"], "collision code": ["default"], "key columns": ["dv_element"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_account": {"business key": ["account_no"], "place": "vault.hub_account"}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "lnk_ownership": {"array": [], "collision code": ["default", "default"], "key columns": ["account_no", "owner"], "key treatment": ["standard", "standard"], "participants": ["dv_hashkey_hub_account", "dv_hashkey_hub_customer"], "place": "vault.lnk_ownership", "tenant": ["default", "default"]}, "lnk_signing": {"array": ["delimited ''|'' signers"], "collision code": ["default", "default"], "key columns": ["account_no", "dv_element"], "key treatment": ["standard", "standard"], "participants": ["dv_hashkey_hub_account", "dv_hashkey_hub_customer_signer"], "place": "legacy.l_signing", "stored name of dv_applied_timestamp": "dv_applied_timestamp", "stored name of dv_hashkey_hub_account": "dv_hashkey_hub_account", "stored name of dv_hashkey_hub_customer_signer": "dv_hashkey_hub_customer_signer", "stored name of dv_hashkey_lnk_signing": "dv_hashkey_lnk_signing", "stored name of dv_jira_id": "dv_jira_id", "stored name of dv_load_timestamp": "dv_load_timestamp", "stored name of dv_recordsource": "dv_recordsource", "stored name of dv_task_id": "dv_task_id", "stored name of dv_tenant_id": "dv_tenant_id", "stored name of dv_user_id": "dv_user_id", "tenant": ["default", "default"]}, "sat_open": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["account_no"], "key treatment": ["standard"], "parent": "hub_account", "place": "vault.sat_open", "sequence": [], "tenant": ["default"], "type": "status_tracking", "variant": "delta"}, "sat_owner": {"array": [], "child key": [], "collision code": ["default", "default"], "driver keys": ["dv_hashkey_hub_account"], "key columns": ["account_no", "owner"], "key treatment": ["standard", "standard"], "parent": "lnk_ownership", "place": "vault.sat_owner", "sequence": [], "tenant": ["default", "default"], "type": "effectivity", "variant": "delta"}, "sat_terms": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["account_no"], "key treatment": ["standard"], "parent": "hub_account", "place": "legacy.s_terms", "sequence": [], "stored name of dv_applied_timestamp": "dv_applied_timestamp", "stored name of dv_hashdiff": "dv_hashdiff", "stored name of dv_hashkey_hub_account": "dv_hashkey_hub_account", "stored name of dv_jira_id": "dv_jira_id", "stored name of dv_load_timestamp": "dv_load_timestamp", "stored name of dv_recordsource": "dv_recordsource", "stored name of dv_task_id": "dv_task_id", "stored name of dv_tenant_id": "dv_tenant_id", "stored name of dv_user_id": "dv_user_id", "stored name of product": "product_name", "stored name of signers": "signers", "tenant": ["default"], "type": "standard", "variant": "delta"}, "source accounts": {"applied timestamp": "the file''s", "badge": "core", "delivery": "full", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}, "the persistent staging of accounts": {"key": ["account_no"], "normalisation": ["trim", "upper"], "system columns": ["dv_hashkey", "dv_hashdiff", "dv_applied_timestamp", "dv_is_deleted", "dv_load_timestamp", "dv_recordsource", "dv_task_id"]}}, "inputs": {"hub_account__accounts": ["{\"key columns\": [\"account_no\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"], "hub_customer__accounts": ["{\"key columns\": [\"owner\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}", "{\"key columns\": [\"dv_element\"], \"key treatment\": [\"standard\"], \"array\": [\"delimited ''|'' signers\"], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"], "psa_accounts": ["[null, true]"]}, "payloads": {"psa_accounts": ["account_no", "owner", "signers", "product"], "sat_open": [], "sat_owner": [], "sat_terms": ["product", "signers"]}, "satellites_from": {"psa_accounts": 1, "sat_open": 1, "sat_owner": 1, "sat_terms": 1}, "views": [[null, "vault", "lnk_signing"], [null, "vault", "sat_terms"], [null, "errors", "err_accounts_history"], [null, "errors", "err_accounts"], [null, "staging", "stg_core_accounts"], [null, "staging", "stg_ar_core_accounts_hub_customer_signer"], [null, "staging", "trp_core_accounts"], [null, "vault", "vh_sat_terms"], [null, "vault", "vc_sat_terms"], [null, "staging", "stg_st_core_accounts_hub_account"], [null, "vault", "vh_sat_open"], [null, "vault", "vc_sat_open"], [null, "staging", "stg_ef_core_accounts"], [null, "vault", "vh_sat_owner"], [null, "vault", "vc_sat_owner"]]}', '2026-12-26 20:40:58.432899'),
	('branches', 1, '0dc0d42e259cc551b0b7cb260306dbdebc8c53577d5b6a607f36fc92bac20e0d', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"code": 1, "line": 1, "listed_at": 1, "phone": 1}, "fixed": {"column code": {"protection": null, "type": "text"}, "column line": {"protection": null, "type": "integer"}, "column listed_at": {"protection": null, "type": "timestamp"}, "column phone": {"protection": null, "type": "text"}, "dv_hashkey_hub_branch": {"array": [], "collision code": ["default"], "key columns": ["code"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_branch": {"business key": ["branch_code"], "place": "legacy.h_branch", "stored name of branch_code": "branch_bk", "stored name of dv_applied_timestamp": "dv_applied_timestamp", "stored name of dv_collisioncode": "dv_collisioncode", "stored name of dv_hashkey_hub_branch": "dv_hashkey_hub_branch", "stored name of dv_jira_id": "dv_jira_id", "stored name of dv_load_timestamp": "dv_load_timestamp", "stored name of dv_recordsource": "dv_recordsource", "stored name of dv_task_id": "dv_task_id", "stored name of dv_tenant_id": "dv_tenant_id", "stored name of dv_user_id": "dv_user_id"}, "sat_phones": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["code"], "key treatment": ["standard"], "parent": "hub_branch", "place": "vault.sat_phones", "sequence": ["line"], "tenant": ["default"], "type": "multi_active", "variant": "delta"}, "source branches": {"applied timestamp": "column listed_at", "badge": "core", "delivery": "full", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_branch__branches": ["{\"key columns\": [\"code\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_phones": ["line", "phone"]}, "satellites_from": {"sat_phones": 1}, "views": [[null, "vault", "hub_branch"], [null, "errors", "err_branches_history"], [null, "errors", "err_branches"], [null, "staging", "stg_core_branches"], [null, "staging", "trp_core_branches"], [null, "staging", "stg_ma_core_branches_sat_phones"], [null, "vault", "vh_sat_phones"], [null, "vault", "vc_sat_phones"]]}', '2026-12-26 20:40:58.667101'),
	('payments', 1, '669076a0349431220e0f9a165d23f707850bd5f994be7fac66993c6feed0b233', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"amount": 1, "booked_at": 1, "payee": 1, "payer": 1, "payment_no": 1}, "fixed": {"column amount": {"protection": null, "type": "integer"}, "column booked_at": {"protection": null, "type": "timestamp"}, "column payee": {"protection": null, "type": "text"}, "column payer": {"protection": null, "type": "text"}, "column payment_no": {"protection": null, "type": "text"}, "dv_hashkey_hub_account_payee": {"array": [], "collision code": ["default"], "key columns": ["payee"], "key treatment": ["standard"], "tenant": ["default"]}, "dv_hashkey_hub_account_payer": {"array": [], "collision code": ["default"], "key columns": ["payer"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_account": {"business key": ["account_no"], "place": "vault.hub_account"}, "sat_paid": {"array": [], "child key": ["payment_no"], "collision code": ["default"], "driver keys": [], "key columns": ["payer"], "key treatment": ["standard"], "parent": "hub_account", "place": "vault.sat_paid", "sequence": [], "tenant": ["default"], "type": "dependent_child", "variant": "delta"}, "source payments": {"applied timestamp": "column booked_at", "badge": "core", "delivery": "delta", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_account__payments": ["{\"key columns\": [\"payer\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}", "{\"key columns\": [\"payee\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_paid": ["payment_no", "amount"]}, "satellites_from": {"sat_paid": 1}, "views": [[null, "errors", "err_payments_history"], [null, "errors", "err_payments"], [null, "staging", "stg_core_payments"], [null, "staging", "trp_core_payments"], [null, "vault", "vh_sat_paid"], [null, "vault", "vc_sat_paid"]]}', '2026-12-26 20:40:58.739502'),
	('events', 1, '48e2e1999f4f2274bd66b2b474182e8e932e163d3b8dcb14db5dfb6ece113b21', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"body": 1, "dv_event_code": 1, "dv_event_id": 1, "dv_object": 1, "happened_at": 1, "sent_at": 1, "who": 1}, "fixed": {"column body": {"protection": null, "type": "json"}, "column dv_event_code": {"protection": null, "type": "text"}, "column dv_event_id": {"protection": null, "type": "text"}, "column dv_object": {"protection": null, "type": "json"}, "column happened_at": {"protection": null, "type": "timestamp"}, "column sent_at": {"protection": null, "type": "timestamp"}, "column who": {"protection": null, "type": "text"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["who"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_nh_rv_customer_app": {"array": [], "child key": ["dv_event_code", "dv_event_id"], "collision code": ["default"], "driver keys": [], "key columns": ["who"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_nh_rv_customer_app", "sequence": [], "tenant": ["default"], "type": "non_historised", "variant": "delta"}, "source events": {"applied timestamp": "column happened_at", "badge": "app", "delivery": "delta", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer__events": ["{\"key columns\": [\"who\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_nh_rv_customer_app": ["dv_event_code", "dv_event_id", "dv_object"]}, "satellites_from": {"sat_nh_rv_customer_app": 1}, "views": [[null, "errors", "err_events_history"], [null, "errors", "err_events"], [null, "staging", "stg_app_events"], [null, "staging", "trp_app_events"], [null, "vault", "vh_sat_nh_rv_customer_app"], [null, "vault", "vc_sat_nh_rv_customer_app"]]}', '2026-12-26 20:40:58.813849'),
	('bv_customer_activity', 1, 'eb2d2fd86b92aa9d02dd47391456b58b9b12a480fb96e4f4ca2c8fd05fbc3d65', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"activity": 1, "activity_id": 1, "anonymous_customer_id": 1, "customer_id": 1, "dv_collisioncode": 1, "dv_tenant_id": 1, "feature_json": 1, "link": 1, "revenue_impact": 1}, "fixed": {"column activity": {"protection": null, "type": "text"}, "column activity_id": {"protection": null, "type": "text"}, "column anonymous_customer_id": {"protection": null, "type": "text"}, "column customer_id": {"protection": null, "type": "text"}, "column dv_collisioncode": {"protection": null, "type": "text"}, "column dv_tenant_id": {"protection": null, "type": "text"}, "column feature_json": {"protection": null, "type": "json"}, "column link": {"protection": null, "type": "text"}, "column revenue_impact": {"protection": null, "type": "decimal(18,2)"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["customer_id"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_bv_nh_customer_stream": {"array": [], "child key": ["activity", "activity_id"], "collision code": ["default"], "driver keys": [], "key columns": ["customer_id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_bv_nh_customer_stream", "sequence": [], "tenant": ["default"], "type": "non_historised", "variant": "delta"}, "source bv_customer_activity": {"applied timestamp": "the file''s", "badge": "bv", "delivery": "full", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer": ["{\"key columns\": [\"customer_id\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_bv_nh_customer_stream": ["activity", "activity_id", "anonymous_customer_id", "feature_json", "revenue_impact", "link"]}, "satellites_from": {"sat_bv_nh_customer_stream": 1}, "views": [[null, "staging", "bv_customer_activity"], [null, "staging", "stg_bv_customer_activity"], [null, "vault", "vh_sat_bv_nh_customer_stream"], [null, "vault", "vc_sat_bv_nh_customer_stream"]]}', '2026-12-26 20:40:58.87725'),
	('bv_rating', 1, '6c918082a98d2cf68540b3df9091ef29e81765fe263c0b7050e60435aaeaffd8', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"customer_id": 1, "is_good": 1}, "fixed": {"column customer_id": {"protection": null, "type": "text"}, "column is_good": {"protection": null, "type": "boolean"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["customer_id"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_bv_rating": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["customer_id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_bv_rating", "sequence": [], "tenant": ["default"], "type": "standard", "variant": "delta"}, "source bv_rating": {"applied timestamp": "the file''s", "badge": "bv", "delivery": "full", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer": ["{\"key columns\": [\"customer_id\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_bv_rating": ["is_good"]}, "satellites_from": {"sat_bv_rating": 1}, "views": [[null, "staging", "bv_rating"], [null, "staging", "stg_bv_rating"], [null, "vault", "vh_sat_bv_rating"], [null, "vault", "vc_sat_bv_rating"]]}', '2026-12-26 20:40:58.922724'),
	('customers', 2, '2dd9dd5c99c9c1f7f65e781fd093d523e848bc6e4e907df57fe525b112a83ed3', '{"aliases_from": {}, "attributes_from": {"sat_profile": {"city": 7}}, "columns_from": {"city": 7, "credit": 1, "email": 1, "id": 1, "name": 1}, "fixed": {"column city": {"protection": null, "type": "text"}, "column credit": {"protection": null, "type": "decimal(8,2)"}, "column email": {"protection": "token", "type": "text"}, "column id": {"protection": null, "type": "text"}, "column name": {"protection": null, "type": "text"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["id"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_profile": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_profile", "sequence": [], "tenant": ["default"], "type": "standard", "variant": "delta"}, "sat_seen": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_seen", "sequence": [], "tenant": ["default"], "type": "extended_tracking", "variant": "delta"}, "source customers": {"applied timestamp": "the file''s", "badge": "core", "delivery": "delta", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer__customers": ["{\"key columns\": [\"id\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"], "sat_seen": ["sat_profile"]}, "payloads": {"sat_profile": ["name", "email", "credit", "city"], "sat_seen": []}, "satellites_from": {"sat_profile": 1, "sat_seen": 1}, "views": [[null, "errors", "err_customers_history"], [null, "errors", "err_customers"], [null, "staging", "stg_core_customers"], [null, "staging", "trp_core_customers"], [null, "vault", "vh_sat_profile"], [null, "vault", "vc_sat_profile"], [null, "staging", "stg_xt_customers_hub_customer_dv_hashkey_hub_customer"], [null, "vault", "vh_sat_seen"], [null, "vault", "vc_sat_seen"]]}', '2026-12-26 20:41:00.167442');
INSERT INTO dvflow.format VALUES
	(1, 'sha1, recipe dvflow');
INSERT INTO dvflow.loads VALUES
	('hub_customer__customers', 1, 'vault.hub_customer', '458e034c6b884cbea714650f0fe8c3fe', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.33603', '2026-12-26 20:40:58.341074', 1, 2, 2, NULL),
	('sat_profile', 1, 'vault.sat_profile', '3fbd126e6d9f41b7a839ced6f4d9d035', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.342431', '2026-12-26 20:40:58.346466', 1, 2, 2, NULL),
	('sat_seen', 1, 'vault.sat_seen', 'a0e101d91a29496584f3d48a5468b22b', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.347684', '2026-12-26 20:40:58.365961', 1, 2, 2, NULL),
	('psa_accounts', 1, 'staging.psa_accounts', '3ee4654e80ee48d493f646bfcdbbe681', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.505909', '2026-12-26 20:40:58.53933', 1, 2, 2, NULL),
	('hub_account__accounts', 1, 'vault.hub_account', '10e4ca57b357417b88701420de1bfcd8', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.541339', '2026-12-26 20:40:58.547821', 1, 2, 2, NULL),
	('hub_customer__accounts', 1, 'vault.hub_customer', '6096d12087474f51a04f296e9e19f648', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.549824', '2026-12-26 20:40:58.557532', 1, 2, 0, NULL),
	('lnk_ownership__accounts', 1, 'vault.lnk_ownership', '296fa828d0b34d9aaac341f2d2530ab6', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.559299', '2026-12-26 20:40:58.567311', 1, 2, 2, NULL),
	('lnk_signing__accounts', 1, 'vault.lnk_signing', '8b04a8937acc4e2bb316606ffa203f48', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.569431', '2026-12-26 20:40:58.578751', 1, 2, 3, NULL),
	('sat_terms', 1, 'vault.sat_terms', 'fbee61d4c9204aaa8bf7f75cea394ec5', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.580585', '2026-12-26 20:40:58.586411', 1, 2, 2, NULL),
	('sat_open', 1, 'vault.sat_open', '9b39df12e2694fa5b1e7ff40d5e26e88', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.588261', '2026-12-26 20:40:58.602708', 1, 2, 2, NULL),
	('sat_owner', 1, 'vault.sat_owner', 'dcfbf3e5642a48baa2d4801bbb20f6fe', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.605576', '2026-12-26 20:40:58.623452', 1, 2, 2, NULL),
	('hub_branch__branches', 1, 'vault.hub_branch', 'ed294511f86a4cc8800ae2c80c2975db', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.686128', '2026-12-26 20:40:58.691973', 1, 2, 1, NULL),
	('sat_phones', 1, 'vault.sat_phones', '1ee6391342a7432482a874ad5bdf37b9', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.693799', '2026-12-26 20:40:58.706892', 1, 2, 2, NULL),
	('hub_account__payments', 1, 'vault.hub_account', '85374b32180b4698b9cd36d01e17460b', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.762895', '2026-12-26 20:40:58.770767', 1, 2, 0, NULL),
	('sat_paid', 1, 'vault.sat_paid', '8db44ad7d0164c13aff9d7e9ba8df294', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.772612', '2026-12-26 20:40:58.778069', 1, 2, 2, NULL),
	('hub_customer__events', 1, 'vault.hub_customer', 'ca7b1490343b41fcaf21f53b4935c453', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.835313', '2026-12-26 20:40:58.84177', 1, 2, 0, NULL),
	('sat_nh_rv_customer_app', 1, 'vault.sat_nh_rv_customer_app', '6aee5356bc8e45ffa36b2bc83a99dfa9', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.843414', '2026-12-26 20:40:58.849327', 1, 2, 2, NULL),
	('sat_bv_nh_customer_stream', 1, 'vault.sat_bv_nh_customer_stream', '6e473b2b6f0b4260b8d90456c0b90095', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.887358', '2026-12-26 20:40:58.898226', 1, 0, 2, NULL),
	('sat_bv_rating', 1, 'vault.sat_bv_rating', '4dda46187db54025abb594a593bc76fd', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.930552', '2026-12-26 20:40:58.939513', 1, 0, 2, NULL),
	('dt_customer_stream_view_page', 1, 'marts.dt_customer_stream_view_page', '73bc394528b14b9f96d329f46347efa2', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.953128', '2026-12-26 20:40:58.953128', 0, 2, 2, NULL),
	('pit_customer', 1, 'marts.pit_customer', '0ca4d7a1c2984de4a37b01586ea23a77', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.969109', '2026-12-26 20:40:58.969109', 0, 2, 2, NULL),
	('brg_owners', 1, 'marts.brg_owners', 'fec51e281a904e5597d6a1077f8abe25', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.98477', '2026-12-26 20:40:58.98477', 0, 2, 2, NULL),
	('dt_customer_stream_visits', 1, 'marts.dt_customer_stream_visits', '88509fc8db844fbab5e41c1b56a7e850', 'run_20261226T204058_9185f332', '2026-12-26 20:40:58.998792', '2026-12-26 20:40:58.998792', 0, 2, 2, NULL),
	('hub_customer__customers', 2, 'vault.hub_customer', 'd84efe5fdab94727a045d85d7a2b7210', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.536439', '2026-12-26 20:40:59.547529', 4, 3, 1, NULL),
	('sat_profile', 2, 'vault.sat_profile', '75d2a937192748a2b48b13dce1c5fb4c', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.549686', '2026-12-26 20:40:59.567406', 4, 3, 3, NULL),
	('sat_seen', 2, 'vault.sat_seen', 'bc491ff1fd5344caa41ff2dafb73ed45', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.571085', '2026-12-26 20:40:59.603262', 4, 3, 3, NULL),
	('psa_accounts', 2, 'staging.psa_accounts', '00a594f47e5f48f582f8f98822865382', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.665192', '2026-12-26 20:40:59.687616', 1, 2, 3, NULL),
	('hub_account__accounts', 2, 'vault.hub_account', '6a8fcd0ac940431f81494ca63f3aaa16', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.68923', '2026-12-26 20:40:59.693905', 1, 2, 1, NULL),
	('hub_customer__accounts', 2, 'vault.hub_customer', 'cb32bc7d4e354836bb91705cc4ec4944', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.69554', '2026-12-26 20:40:59.702131', 1, 2, 0, NULL),
	('lnk_ownership__accounts', 2, 'vault.lnk_ownership', 'ebe938a15042457dbcfd38c3860eb1e6', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.70365', '2026-12-26 20:40:59.70904', 1, 2, 2, NULL),
	('lnk_signing__accounts', 2, 'vault.lnk_signing', '89716f04edc64afdb9d8d53a9c2749b1', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.710249', '2026-12-26 20:40:59.718745', 1, 2, 2, NULL),
	('sat_terms', 2, 'vault.sat_terms', 'c5b0aa7287d34bbd9f3ecbb4c467c528', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.720064', '2026-12-26 20:40:59.725166', 1, 2, 2, NULL),
	('sat_open', 2, 'vault.sat_open', '2060ac8cafa544bda7a207d9039ca96d', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.726362', '2026-12-26 20:40:59.736995', 1, 2, 2, NULL),
	('sat_owner', 2, 'vault.sat_owner', 'ca32a4de463d4f36ad66fb3df78723f0', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.738903', '2026-12-26 20:40:59.751597', 1, 2, 3, NULL),
	('hub_branch__branches', 2, 'vault.hub_branch', 'dc6f75b75e934f8cbbd2a07f968a4138', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.773427', '2026-12-26 20:40:59.778806', 1, 2, 1, NULL),
	('sat_phones', 2, 'vault.sat_phones', '341ed3f4a77947ff9f9f03981a6903d8', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.780553', '2026-12-26 20:40:59.792153', 1, 2, 2, NULL),
	('hub_account__payments', 2, 'vault.hub_account', '8fdc4006e4f14659b552277b70769d60', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.81233', '2026-12-26 20:40:59.81907', 1, 3, 0, NULL),
	('sat_paid', 2, 'vault.sat_paid', 'aa88aaa82d794fe081b7f1fb1c4c609a', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.821158', '2026-12-26 20:40:59.834633', 1, 3, 2, NULL),
	('hub_customer__events', 2, 'vault.hub_customer', '80db64a4f3b140999dafca96a6616305', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.86885', '2026-12-26 20:40:59.874658', 1, 2, 0, NULL),
	('sat_nh_rv_customer_app', 2, 'vault.sat_nh_rv_customer_app', '1555fe3e23124a45b018d0c1a3f840aa', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.876093', '2026-12-26 20:40:59.882147', 1, 2, 1, NULL),
	('sat_bv_nh_customer_stream', 2, 'vault.sat_bv_nh_customer_stream', '2a55eef4a14249cdaa73c9c97634d8cd', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.893543', '2026-12-26 20:40:59.905062', 1, 0, 1, NULL),
	('sat_bv_rating', 2, 'vault.sat_bv_rating', 'e76936c120bd47ffafcd1b4a465f973c', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.914082', '2026-12-26 20:40:59.921568', 1, 0, 1, NULL),
	('dt_customer_stream_view_page', 2, 'marts.dt_customer_stream_view_page', '44b39c4d5daf431292c962b0e782771c', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.927145', '2026-12-26 20:40:59.927145', 0, 3, 3, NULL),
	('pit_customer', 2, 'marts.pit_customer', '6e5c67702fc74c0aae28e6ad8d2ca65b', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.939512', '2026-12-26 20:40:59.939512', 0, 4, 4, NULL),
	('brg_owners', 2, 'marts.brg_owners', 'c8a85e8defa34c1e814b43592de2467a', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.950737', '2026-12-26 20:40:59.950737', 0, 4, 4, NULL),
	('dt_customer_stream_visits', 2, 'marts.dt_customer_stream_visits', 'f277d85e58784a3494de43a481b75904', 'run_20261226T204059_222d0064', '2026-12-26 20:40:59.956966', '2026-12-26 20:40:59.956966', 0, 3, 3, NULL),
	('hub_customer__customers', 3, 'vault.hub_customer', 'ad275a0868db496d9eb5751075852565', 'run_20261226T204059_695310fe', '2026-12-26 20:40:59.999381', '2026-12-26 20:41:00.008779', 1, 0, 0, NULL),
	('sat_profile', 3, 'vault.sat_profile', '47bae8bc42704d15bfc781c2c0478c98', 'run_20261226T204059_695310fe', '2026-12-26 20:41:00.010152', '2026-12-26 20:41:00.022805', 1, 0, 1, NULL),
	('sat_seen', 3, 'vault.sat_seen', '4b09172e619a422bbd297ba4c4ec3469', 'run_20261226T204059_695310fe', '2026-12-26 20:41:00.024638', '2026-12-26 20:41:00.040071', 1, 0, 1, NULL),
	('sat_bv_rating', 3, 'vault.sat_bv_rating', '7e6c1be4148646babacf843eda408522', 'run_20261226T204059_695310fe', '2026-12-26 20:41:00.047852', '2026-12-26 20:41:00.054537', 1, 0, 0, NULL),
	('pit_customer', 3, 'marts.pit_customer', 'a5d6389c73e4489eb58c81bde2d97adb', 'run_20261226T204059_695310fe', '2026-12-26 20:41:00.068586', '2026-12-26 20:41:00.068586', 0, 1, 1, NULL),
	('hub_customer__customers', 4, 'vault.hub_customer', '2c8d7b5630e1480892b9c8aec6361ccd', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.282516', '2026-12-26 20:41:00.290001', 2, 2, 0, NULL),
	('sat_profile', 4, 'vault.sat_profile', '504f37df3a674de58e0dbb93395b85ac', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.292679', '2026-12-26 20:41:00.29985', 2, 2, 2, NULL),
	('sat_seen', 4, 'vault.sat_seen', 'd829f5a7029b41ffbbe69a33b952ae36', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.301506', '2026-12-26 20:41:00.323961', 2, 2, 2, NULL),
	('sat_bv_rating', 4, 'vault.sat_bv_rating', '4b259d6c1e1e4838b1936add3ce853e7', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.376133', '2026-12-26 20:41:00.387576', 1, 0, 1, NULL),
	('pit_customer', 4, 'marts.pit_customer', 'ef2f9c3c9e274dcbb3cdbc2f454881dc', 'run_20261226T204100_bb7497fa', '2026-12-26 20:41:00.402253', '2026-12-26 20:41:00.402253', 0, 3, 3, NULL);
INSERT INTO dvflow.refreshes VALUES
	('dt_customer_stream_view_page', '5735091b1d715a213650ca97cb2a24dead5d5f2bfdda5026dbb4548457cae5b3', '{"vault.sat_bv_nh_customer_stream": "2026-12-26T20:40:59.893543"}', NULL),
	('brg_owners', 'b00ae174830bfa9d79fb487a23d205639295b050b84d6fb396b172fdfbe1eba8', '{"vault.hub_account": "2026-12-26T20:40:59.689230", "vault.lnk_ownership": "2026-12-26T20:40:59.703650", "vault.sat_owner": "2026-12-26T20:40:59.738903", "newest delivery": "2024-01-05T00:00:00"}', '2024-01-05 00:00:00'),
	('dt_customer_stream_visits', '23c788b822cc4445f3d6c561f0daf836715e457288511c931067997fd7221ac1', '{"marts.dt_customer_stream_view_page": "2026-12-26T20:40:59.927145"}', NULL),
	('pit_customer', 'ef5a880e4f2217da78d084760351dc618d6dc2eab7e02b1cb2bc3395fb05336c', '{"vault.hub_customer": "2026-12-26T20:40:59.536439", "vault.sat_bv_rating": "2026-12-26T20:41:00.376133", "vault.sat_profile": "2026-12-26T20:41:00.292679", "newest delivery": "2024-01-07T00:00:00"}', '2024-01-09 00:00:00');
INSERT INTO dvflow.seen_branches VALUES
	('\x2ddf50a910ddff6cce6b5ac704cf6484', 1, 1),
	('\xa08ecc81b2e31adacf9821e73aef8697', 1, 1),
	('\x2ddf50a910ddff6cce6b5ac704cf6484', -1, 2),
	('\xa08ecc81b2e31adacf9821e73aef8697', -1, 2),
	('\x5b24688ee0688b2a7fb55f2e77521d0d', 1, 2),
	('\x98cbdd668c2cf6f79f3aa4f21805953d', 1, 2);
INSERT INTO dvflow.seen_events VALUES
	('\x31210aa248f170604450c791365fdf90', 1, 1),
	('\x4d5073af99e1015b4f75e3848d534178', 1, 1),
	('\x0841b7810e359965193e4038fd6a4c64', 2, 2);
INSERT INTO dvflow.seen_payments VALUES
	('\xbeabee67c1cc696cab7ca9f1193bd5a6', 1, 1),
	('\x7d0431e4f02a2125da4fda84626b4979', 1, 1),
	('\xab6863ab934cb07b7d547149d82c1519', 1, 2),
	('\xfd0d962f8faa79423a60b20837a520b9', 1, 2),
	('\xbeabee67c1cc696cab7ca9f1193bd5a6', -1, 2);
INSERT INTO dvflow.settlements VALUES
	('customers', 'd1r4', 2),
	('customers', 'd1r5', 3);
INSERT INTO dvflow.snapshots VALUES
	('accounts', 1, '2024-01-01 00:00:00', true),
	('branches', 1, '2024-01-01 00:00:00', true),
	('accounts', 2, '2024-01-05 00:00:00', true),
	('branches', 2, '2024-01-05 00:00:00', true);
INSERT INTO errors.rej_customers VALUES
	('d1r5', 'E_TYPE', 'credit is not a valid decimal(8,2)', '2024-01-01 00:00:00', 1, 1, 5, NULL, 'c4', 'Di', 'tok_1097be4b8079fab8634ac34266960748', 'none', NULL),
	('d1r4', 'E_TYPE', 'credit is not a valid decimal(8,2)', '2024-01-01 00:00:00', 1, 1, 4, NULL, 'c3', 'Cy', 'tok_ac8fe5770b940412c139de3ace3eb802', 'lots', NULL),
	('d7r3', 'E_TYPE', 'credit is not a valid decimal(8,2)', '2024-01-06 00:00:00', 7, 7, 3, NULL, 'c5', 'Ed', 'tok_d1e38f741c8fcc9f406992a3a3404a3d', 'high', 'Lyon'),
	('d7r4', 'E_TYPE', 'credit is not a valid decimal(8,2)', '2024-01-06 00:00:00', 7, 7, 4, NULL, 'c6', 'Flo', NULL, 'low', 'Graz');
INSERT INTO landing.accounts VALUES
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-26 20:40:58.485273', false, 'core.accounts', 'run_20261226T204058_9185f332', 'loader', NULL, 'a1', 'c1', 'c1|c2', 'current'),
	(1, 1, 3, '2024-01-01 00:00:00', '2026-12-26 20:40:58.485273', false, 'core.accounts', 'run_20261226T204058_9185f332', 'loader', NULL, 'a2', 'c2', 'c2', 'savings'),
	(2, 2, 2, '2024-01-05 00:00:00', '2026-12-26 20:40:59.650775', false, 'core.accounts', 'run_20261226T204059_222d0064', 'loader', NULL, 'a1', 'c2', 'c2|c3', 'premium'),
	(2, 2, 3, '2024-01-05 00:00:00', '2026-12-26 20:40:59.650775', false, 'core.accounts', 'run_20261226T204059_222d0064', 'loader', NULL, 'a3', 'c3', 'c3', 'current');
INSERT INTO landing.branches VALUES
	(1, 1, 1, '2024-01-01 00:00:00', '2026-12-26 20:40:58.675526', false, 'core.branches', 'run_20261226T204058_9185f332', 'loader', NULL, 'b1', 1, '555-0101', '2024-01-01 00:00:00'),
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-26 20:40:58.675526', false, 'core.branches', 'run_20261226T204058_9185f332', 'loader', NULL, 'b1', 2, '555-0102', '2024-01-01 00:00:00'),
	(2, 2, 1, '2024-01-05 00:00:00', '2026-12-26 20:40:59.76199', false, 'core.branches', 'run_20261226T204059_222d0064', 'loader', NULL, 'b2', 1, '555-0201', '2024-01-05 00:00:00'),
	(2, 2, 2, '2024-01-05 00:00:00', '2026-12-26 20:40:59.76199', false, 'core.branches', 'run_20261226T204059_222d0064', 'loader', NULL, 'b1', 1, '555-0101', '2024-01-05 00:00:00');
INSERT INTO landing.customers VALUES
	(1, 1, 5, '2024-01-01 00:00:00', '2026-12-26 20:40:58.312435', true, 'core.customers', 'run_20261226T204058_9185f332', 'loader', NULL, 'c4', 'Di', 'tok_1097be4b8079fab8634ac34266960748', NULL, NULL),
	(1, 1, 4, '2024-01-01 00:00:00', '2026-12-26 20:40:58.312435', true, 'core.customers', 'run_20261226T204058_9185f332', 'loader', NULL, 'c3', 'Cy', 'tok_ac8fe5770b940412c139de3ace3eb802', NULL, NULL),
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-26 20:40:58.312435', false, 'core.customers', 'run_20261226T204058_9185f332', 'loader', NULL, 'c1', 'Ann', 'tok_c54de0b9cbd26102076899d99a1e38f7', 100.00, NULL),
	(1, 1, 3, '2024-01-01 00:00:00', '2026-12-26 20:40:58.312435', false, 'core.customers', 'run_20261226T204058_9185f332', 'loader', NULL, 'c2', 'Bo', 'tok_96fa1683fc6692564ae18cb538163845', 50.00, NULL),
	(2, 1, 2, '2024-01-01 00:00:00', '2026-12-26 20:40:59.256921', false, 'core.customers', 'run_20261226T204059_23acc7ce', 'loader', NULL, 'c3', 'Cy', 'tok_ac8fe5770b940412c139de3ace3eb802', 300.00, NULL),
	(4, 4, 2, '2024-01-03 00:00:00', '2026-12-26 20:40:59.460999', false, 'core.customers', 'run_20261226T204059_222d0064', 'loader', '{"city":"Oslo"}', 'c1', 'Ann', 'tok_c54de0b9cbd26102076899d99a1e38f7', 120.00, NULL),
	(5, 5, 2, '2024-01-04 00:00:00', '2026-12-26 20:40:59.508444', false, 'core.customers', 'run_20261226T204059_222d0064', 'loader', '{"city":"Nowhere"}', 'c2', 'Wrong', 'tok_96fa1683fc6692564ae18cb538163845', 0.00, NULL),
	(7, 7, 3, '2024-01-06 00:00:00', '2026-12-26 20:41:00.225627', true, 'core.customers', 'run_20261226T204100_bb7497fa', 'loader', NULL, 'c5', 'Ed', 'tok_d1e38f741c8fcc9f406992a3a3404a3d', NULL, 'Lyon'),
	(7, 7, 4, '2024-01-06 00:00:00', '2026-12-26 20:41:00.225627', true, 'core.customers', 'run_20261226T204100_bb7497fa', 'loader', NULL, 'c6', 'Flo', NULL, NULL, 'Graz'),
	(7, 7, 2, '2024-01-06 00:00:00', '2026-12-26 20:41:00.225627', false, 'core.customers', 'run_20261226T204100_bb7497fa', 'loader', NULL, 'c1', 'Ann', 'tok_c54de0b9cbd26102076899d99a1e38f7', 120.00, 'Bergen'),
	(8, 8, 2, '2024-01-07 00:00:00', '2026-12-26 20:41:00.262466', false, 'core.customers', 'run_20261226T204100_bb7497fa', 'loader', NULL, 'c2', 'Bob', 'tok_96fa1683fc6692564ae18cb538163845', NULL, 'Turku');
INSERT INTO landing.events VALUES
	(1, 1, 1, '2024-01-03 00:00:00', '2026-12-26 20:40:58.823871', false, 'app.events', 'run_20261226T204058_9185f332', 'loader', NULL, '{"id": "e2", "kind": "v", "user": "c1", "page": "home"}', '2024-01-03 00:00:00', '2024-01-03 00:00:00', 'c1', '{"id": "e2", "kind": "v", "user": "c1", "page": "home"}', 'v', 'e2'),
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-26 20:40:58.823871', false, 'app.events', 'run_20261226T204058_9185f332', 'loader', NULL, '{"id": "e1", "kind": "v", "user": "c1", "page": "home"}', '2024-01-01 00:00:00', '2024-01-01 00:00:00', 'c1', '{"id": "e1", "kind": "v", "user": "c1", "page": "home"}', 'v', 'e1'),
	(2, 2, 1, '2024-01-05 00:00:00', '2026-12-26 20:40:59.847431', false, 'app.events', 'run_20261226T204059_222d0064', 'loader', NULL, '{"id": "e3", "kind": "v", "user": "c2", "page": "home"}', '2024-01-05 00:00:00', '2024-01-05 00:00:00', 'c2', '{"id": "e3", "kind": "v", "user": "c2", "page": "home"}', 'v', 'e3'),
	(2, 2, 2, '2024-01-05 00:00:00', '2026-12-26 20:40:59.847431', false, 'app.events', 'run_20261226T204059_222d0064', 'loader', NULL, '{"id": "e3", "kind": "v", "user": "c2", "page": "home"}', '2024-01-05 00:00:00', '2024-01-05 00:00:00', 'c2', '{"id": "e3", "kind": "v", "user": "c2", "page": "home"}', 'v', 'e3');
INSERT INTO landing.payments VALUES
	(1, 1, 1, '2024-01-02 00:00:00', '2026-12-26 20:40:58.750417', false, 'core.payments', 'run_20261226T204058_9185f332', 'loader', '{"_id": "3", "_ingested_at": "2024-01-02 00:00:00.000000"}', 'p2', 'a1', 'a2', 20, '2024-01-02 00:00:00'),
	(1, 1, 2, '2024-01-02 00:00:00', '2026-12-26 20:40:58.750417', false, 'core.payments', 'run_20261226T204058_9185f332', 'loader', '{"_id": "2", "_ingested_at": "2024-01-02 00:00:00.000000"}', 'p1', 'a1', 'a2', 11, '2024-01-02 00:00:00'),
	(2, 2, 1, '2024-01-02 00:00:00', '2026-12-26 20:40:59.802746', false, 'core.payments', 'run_20261226T204059_222d0064', 'loader', '{"_id": "2", "_ingested_at": "2024-01-02 00:00:00.000000"}', 'p1', 'a1', 'a2', 11, '2024-01-02 00:00:00'),
	(2, 2, 3, '2024-01-05 00:00:00', '2026-12-26 20:40:59.802746', false, 'core.payments', 'run_20261226T204059_222d0064', 'loader', '{"_id": "5", "_ingested_at": "2024-01-05 00:00:00.000000"}', 'p3', 'a1', 'a2', 30, '2024-01-05 00:00:00'),
	(2, 2, 4, '2024-01-04 00:00:00', '2026-12-26 20:40:59.802746', false, 'core.payments', 'run_20261226T204059_222d0064', 'loader', '{"_id": "4", "_ingested_at": "2024-01-04 00:00:00.000000"}', 'p2', 'a1', 'a2', 21, '2024-01-04 00:00:00');
INSERT INTO legacy.h_branch VALUES
	('\xda7dbf8297b5b24dfc2bf25bea1e010d74172e43', 'B1', 'default', '2024-01-01 00:00:00', '2026-12-26 20:40:58.686128', 'core.branches', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x79effe3cdcdcb943ba2c3737f90757c34b46775e', 'B2', 'default', '2024-01-05 00:00:00', '2026-12-26 20:40:59.773427', 'core.branches', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2);
INSERT INTO legacy.l_signing VALUES
	('\x0852313aa1ee14884f3f985a4269ca3db15891bf', '\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.569431', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x1014fcfea0b2bf74556d534bb1d702b8b3a0165b', '\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.569431', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x775764da50bb443093c7d7c1592f2cd7bc27fe9c', '\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-26 20:40:58.569431', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x05ad3ef053242dc6fc8c09a31a1ddc4e2460980d', '\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-05 00:00:00', '2026-12-26 20:40:59.710249', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2),
	('\x3f082a163d614c49a67facc799619f036c8519df', '\xfbedd0189cd1ae1973b483049e671507a6b0202b', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-05 00:00:00', '2026-12-26 20:40:59.710249', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2);
INSERT INTO legacy.s_terms VALUES
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\x061f640fcef28e7929b54193aa8502bdd45c1d9c', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.580585', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'current', 'c1|c2'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\x851a88b7820be7f638b5e9e8fdc7dc912a6799ca', 3, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.580585', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'savings', 'c2'),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\x25e4d86676c496d961cc5f361c9027123df73326', 5, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.720064', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'premium', 'c2|c3'),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', '\x4c9598e0501c37cf4caa500cdfa87653995415dd', 6, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.720064', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'current', 'c3');
INSERT INTO marts.brg_owners VALUES
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '2024-01-01 00:00:00', '\x775764da50bb443093c7d7c1592f2cd7bc27fe9c', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '2024-01-01 00:00:00', '\x1014fcfea0b2bf74556d534bb1d702b8b3a0165b', '\xfe7d37a04580d8677c3610699a28853fddbcf209'),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', '2024-01-01 00:00:00', '\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000'),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '2024-01-05 00:00:00', '\x0852313aa1ee14884f3f985a4269ca3db15891bf', '\xfe7d37a04580d8677c3610699a28853fddbcf209'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '2024-01-05 00:00:00', '\x1014fcfea0b2bf74556d534bb1d702b8b3a0165b', '\xfe7d37a04580d8677c3610699a28853fddbcf209'),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', '2024-01-05 00:00:00', '\x3f082a163d614c49a67facc799619f036c8519df', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77');
INSERT INTO marts.dt_customer_stream_view_page VALUES
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'C1', 'default', '2024-01-01 00:00:00', 1, 'view_page', 'e1', NULL, '{"page": "home"}', NULL, NULL, 1, '1900-01-01 00:00:00', '2024-01-03 00:00:00', 2),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'C1', 'default', '2024-01-03 00:00:00', 2, 'view_page', 'e2', NULL, '{"page": "home"}', NULL, NULL, 2, '2024-01-01 00:00:00', '9999-12-31 00:00:00', 2),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'C2', 'default', '2024-01-05 00:00:00', 3, 'view_page', 'e3', NULL, '{"page": "home"}', NULL, NULL, 1, '1900-01-01 00:00:00', '9999-12-31 00:00:00', 1);
INSERT INTO marts.dt_customer_stream_visits VALUES
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'C1', 'default', '2024-01-01 00:00:00', 1, 'view_page', 'e1', NULL, '{"page": "home"}', NULL, NULL, 1, '1900-01-01 00:00:00', '2024-01-03 00:00:00', 2, 0),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'C1', 'default', '2024-01-03 00:00:00', 2, 'view_page', 'e2', NULL, '{"page": "home"}', NULL, NULL, 2, '2024-01-01 00:00:00', '9999-12-31 00:00:00', 2, 1),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'C2', 'default', '2024-01-05 00:00:00', 3, 'view_page', 'e3', NULL, '{"page": "home"}', NULL, NULL, 1, '1900-01-01 00:00:00', '9999-12-31 00:00:00', 1, 0);
INSERT INTO marts.pit_customer VALUES
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-26 20:40:58.342431', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.342431', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552'),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '2026-12-26 20:40:59.549686', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '2026-12-26 20:40:59.914082'),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-05 00:00:00', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-03 00:00:00', '2026-12-26 20:40:59.549686', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552'),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-05 00:00:00', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '2026-12-26 20:40:59.549686', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '2026-12-26 20:40:59.914082'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-05 00:00:00', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.342431', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552'),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-09 00:00:00', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-06 00:00:00', '2026-12-26 20:41:00.292679', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-09 00:00:00', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-07 00:00:00', '2026-12-26 20:41:00.292679', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-07 00:00:00', '2026-12-26 20:41:00.376133'),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-09 00:00:00', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '2026-12-26 20:40:59.549686', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-01 00:00:00', '2026-12-26 20:40:59.914082');
INSERT INTO raw.clicks_raw VALUES
	(2, '2024-01-02 00:00:00', 'v1', 'home', false, '2026-12-26 20:40:58.177398'),
	(1, '2024-01-01 00:00:00', 'v1', 'home', true, '2026-12-26 20:40:58.177398'),
	(3, '2024-01-02 00:00:00', 'v2', 'home', false, '2026-12-26 20:40:58.177398');
INSERT INTO raw.events VALUES
	('{"id": "e1", "kind": "v", "user": "c1", "page": "home"}', '2024-01-01 00:00:00', '2024-01-01 00:00:00'),
	('{"id": "e2", "kind": "v", "user": "c1", "page": "home"}', '2024-01-03 00:00:00', '2024-01-03 00:00:00'),
	('{"id": "e3", "kind": "v", "user": "c2", "page": "home"}', '2024-01-05 00:00:00', '2024-01-05 00:00:00'),
	('{"id": "e3", "kind": "v", "user": "c2", "page": "home"}', '2024-01-05 00:00:00', '2024-01-05 00:00:00');
INSERT INTO raw.payments_dup_hist VALUES
	(1, '2024-01-01 00:00:00', 'p1'),
	(3, '2024-01-02 00:00:00', 'p2');
INSERT INTO raw.payments_raw VALUES
	(1, '2024-01-01 00:00:00', 'p1', 'a1', 'a2', 10, '2024-01-01 00:00:00'),
	(2, '2024-01-02 00:00:00', 'p1', 'a1', 'a2', 11, '2024-01-02 00:00:00'),
	(3, '2024-01-02 00:00:00', 'p2', 'a1', 'a2', 20, '2024-01-02 00:00:00'),
	(4, '2024-01-04 00:00:00', 'p2', 'a1', 'a2', 21, '2024-01-04 00:00:00'),
	(5, '2024-01-05 00:00:00', 'p3', 'a1', 'a2', 30, '2024-01-05 00:00:00');
INSERT INTO raw.payments_seen VALUES
	(1),
	(2),
	(3),
	(4),
	(5);
INSERT INTO staging.psa_accounts VALUES
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xc66fc132f40f7036289b2883969d7a8efae1500d', '2024-01-01 00:00:00', false, '2026-12-26 20:40:58.505909', 'core.accounts', 'run_20261226T204058_9185f332', 'a1', 'c1', 'c1|c2', 'current'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\x6f63325a3111211871b36df1cd9091ee56cce6dd', '2024-01-01 00:00:00', false, '2026-12-26 20:40:58.505909', 'core.accounts', 'run_20261226T204058_9185f332', 'a2', 'c2', 'c2', 'savings'),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\x68db60fbbb3e63425a468abe3e9ed57b6d010074', '2024-01-05 00:00:00', false, '2026-12-26 20:40:59.665192', 'core.accounts', 'run_20261226T204059_222d0064', 'a1', 'c2', 'c2|c3', 'premium'),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', '\xa22e083db6b890daeec069e238c313a2d9d49ab0', '2024-01-05 00:00:00', false, '2026-12-26 20:40:59.665192', 'core.accounts', 'run_20261226T204059_222d0064', 'a3', 'c3', 'c3', 'current'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\x0000000000000000000000000000000000000000', '2024-01-05 00:00:00', true, '2026-12-26 20:40:59.665192', 'core.accounts', 'run_20261226T204059_222d0064', 'a2', NULL, NULL, NULL);
INSERT INTO staging.stage_accounts VALUES
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\x68db60fbbb3e63425a468abe3e9ed57b6d010074', '2024-01-05 00:00:00', false, '2026-12-26 20:40:59.665192', 'core.accounts', 'run_20261226T204059_222d0064', 'a1', 'c2', 'c2|c3', 'premium'),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', '\xa22e083db6b890daeec069e238c313a2d9d49ab0', '2024-01-05 00:00:00', false, '2026-12-26 20:40:59.665192', 'core.accounts', 'run_20261226T204059_222d0064', 'a3', 'c3', 'c3', 'current'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\x0000000000000000000000000000000000000000', '2024-01-05 00:00:00', true, '2026-12-26 20:40:59.665192', 'core.accounts', 'run_20261226T204059_222d0064', 'a2', NULL, NULL, NULL);
INSERT INTO vault.hub_account VALUES
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', 'A1', 'default', '2024-01-01 00:00:00', '2026-12-26 20:40:58.541339', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', 'A2', 'default', '2024-01-01 00:00:00', '2026-12-26 20:40:58.541339', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', 'A3', 'default', '2024-01-05 00:00:00', '2026-12-26 20:40:59.68923', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2);
INSERT INTO vault.hub_customer VALUES
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'C1', 'default', '2024-01-01 00:00:00', '2026-12-26 20:40:58.33603', 'core.customers', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'C2', 'default', '2024-01-01 00:00:00', '2026-12-26 20:40:58.33603', 'core.customers', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', 'C3', 'default', '2024-01-01 00:00:00', '2026-12-26 20:40:59.536439', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2);
INSERT INTO vault.lnk_ownership VALUES
	('\x775764da50bb443093c7d7c1592f2cd7bc27fe9c', '\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-26 20:40:58.559299', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x1014fcfea0b2bf74556d534bb1d702b8b3a0165b', '\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-26 20:40:58.559299', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x0852313aa1ee14884f3f985a4269ca3db15891bf', '\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-05 00:00:00', '2026-12-26 20:40:59.70365', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2),
	('\x3f082a163d614c49a67facc799619f036c8519df', '\xfbedd0189cd1ae1973b483049e671507a6b0202b', '\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '2024-01-05 00:00:00', '2026-12-26 20:40:59.70365', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2);
INSERT INTO vault.sat_bv_nh_customer_stream VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL, NULL, 'GHOST', 'GHOST', NULL, '{}', NULL, 'GHOST'),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x272b1bb8630c36320262cb83f2e0cf22a36af782', '\x0168564966ce61c667cda61270dc58cb62f409a7', 1, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.887358', 'bv_customer_activity', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'C1', 'default', 'view_page', 'e1', NULL, '{"page": "home"}', NULL, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\xda0cc0d5c3146e7a1b989b11c47e7706cc9aeed6', '\xa0d6f6e88e6719f5daeb90404fb44183fbe20bf7', 2, false, '2024-01-03 00:00:00', '2026-12-26 20:40:58.887358', 'bv_customer_activity', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'C1', 'default', 'view_page', 'e2', NULL, '{"page": "home"}', NULL, NULL),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\x1cf97a74510e205213782667d1b0b3fb4508f094', '\x017ce6c95f9fd98df724a78ecb0b2d1b423ff925', 3, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.893543', 'bv_customer_activity', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'C2', 'default', 'view_page', 'e3', NULL, '{"page": "home"}', NULL, NULL);
INSERT INTO vault.sat_bv_rating VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x5ffe533b830f08a0326348a9160afafc8ada44db', 1, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552', 'bv_rating', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, true),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\x7cb6efb98ba5972a9b5090dc2e517fe14d12cb04', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.930552', 'bv_rating', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, false),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '\x5ffe533b830f08a0326348a9160afafc8ada44db', 3, false, '2024-01-01 00:00:00', '2026-12-26 20:40:59.914082', 'bv_rating', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, true),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\xda39a3ee5e6b4b0d3255bfef95601890afd80709', 4, false, '2024-01-07 00:00:00', '2026-12-26 20:41:00.376133', 'bv_rating', 'default', 'run_20261226T204100_bb7497fa', 'N/A', 'loader', 4, NULL);
INSERT INTO vault.sat_nh_rv_customer_app VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL, NULL, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x27232d7d5896e5e84ba67b8ae2c323548d01842c', '\x71b1d09e7f7ba612a4cdc7925e25a37a1c684d97', 1, false, '2024-01-03 00:00:00', '2026-12-26 20:40:58.843414', 'app.events', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'v', 'e2', '{"id": "e2", "kind": "v", "page": "home", "user": "c1"}'),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x32f552eade4e5b1ab823c2e89c90b296ca34e8e3', '\x9333e9970a3f45362ecd291c1653da1062d05969', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.843414', 'app.events', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'v', 'e1', '{"id": "e1", "kind": "v", "page": "home", "user": "c1"}'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\x390efc6f13397defaa52ae78a3c59501c7fcb047', '\xc1d85d647dc84102d4de603d2839859f1646c591', 3, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.876093', 'app.events', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'v', 'e3', '{"id": "e3", "kind": "v", "page": "home", "user": "c2"}');
INSERT INTO vault.sat_open VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xca73ab65568cd125c2d27a22bbd9e863c10b675d', 1, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.588261', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'I'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\xca73ab65568cd125c2d27a22bbd9e863c10b675d', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.588261', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'I'),
	('\xfbedd0189cd1ae1973b483049e671507a6b0202b', '\xca73ab65568cd125c2d27a22bbd9e863c10b675d', 3, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.726362', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'I'),
	('\xbce1853d2be5fc0bd395ffa6c83bf1041c343ac7', '\x50c9e8d5fc98727b4bbc93cf5d64a68db647f04f', 4, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.726362', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'D');
INSERT INTO vault.sat_owner VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL, NULL),
	('\x1014fcfea0b2bf74556d534bb1d702b8b3a0165b', '\x9ef43463dce6d9246b1ba374b120742f656f0b59', 1, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.605576', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, '2024-01-01 00:00:00', '9999-12-31 00:00:00'),
	('\x775764da50bb443093c7d7c1592f2cd7bc27fe9c', '\x9ef43463dce6d9246b1ba374b120742f656f0b59', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.605576', 'core.accounts', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, '2024-01-01 00:00:00', '9999-12-31 00:00:00'),
	('\x0852313aa1ee14884f3f985a4269ca3db15891bf', '\xa68762e93df503ea920ffefbc4619eb83eb14564', 3, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.738903', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, '2024-01-05 00:00:00', '9999-12-31 00:00:00'),
	('\x3f082a163d614c49a67facc799619f036c8519df', '\xa68762e93df503ea920ffefbc4619eb83eb14564', 4, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.738903', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, '2024-01-05 00:00:00', '9999-12-31 00:00:00'),
	('\x775764da50bb443093c7d7c1592f2cd7bc27fe9c', '\x41ad217b3360069dc9f0e3b39b03ed9b17818bc6', 5, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.738903', 'core.accounts', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, '2024-01-01 00:00:00', '2024-01-05 00:00:00');
INSERT INTO vault.sat_paid VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL, NULL),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xc5fd961c9f737a955a308050062e7a2c34ee67c3', '\x1702019d9097e4e259e70ebdc7913468a145d93e', 1, false, '2024-01-02 00:00:00', '2026-12-26 20:40:58.772612', 'core.payments', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'p2', 20),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xb78f576611ec06f96af3ca654c22172a5d746c40', '\x5c6491d1a32fd7691248305970d9358aa4ca92e0', 2, false, '2024-01-02 00:00:00', '2026-12-26 20:40:58.772612', 'core.payments', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'p1', 11),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xc5fd961c9f737a955a308050062e7a2c34ee67c3', '\xc084862c7e7b2f91d90bf8c66ea0d82b3298da2d', 3, false, '2024-01-04 00:00:00', '2026-12-26 20:40:59.821158', 'core.payments', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'p2', 21),
	('\x4aab1d1fbda48888406981c63ecc61e6745ad423', '\xe4fbe62d887b8cdee986e6be781203d8d938bbd5', '\x2c6863573fa4070aa145eaf0b2a037c3f2070148', 4, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.821158', 'core.payments', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'p3', 30);
INSERT INTO vault.sat_phones VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, 0, NULL, NULL),
	('\xda7dbf8297b5b24dfc2bf25bea1e010d74172e43', '\x81c8320ed920fbd66d0734a3d31e1268fd89c248', 1, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.693799', 'core.branches', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 1, 1, '555-0101'),
	('\xda7dbf8297b5b24dfc2bf25bea1e010d74172e43', '\x81c8320ed920fbd66d0734a3d31e1268fd89c248', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.693799', 'core.branches', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 2, 2, '555-0102'),
	('\x79effe3cdcdcb943ba2c3737f90757c34b46775e', '\xd9222e887418f9cc0143894e913037d79e5f3485', 3, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.780553', 'core.branches', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 1, 1, '555-0201'),
	('\xda7dbf8297b5b24dfc2bf25bea1e010d74172e43', '\xc13c5cdfbf3b08aeeb0246cd7e5ac7a2d4f92de0', 4, false, '2024-01-05 00:00:00', '2026-12-26 20:40:59.780553', 'core.branches', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 1, 1, '555-0101');
INSERT INTO vault.sat_profile VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL, NULL, NULL, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\xadff592897556c3dfd9f1bc5856a72ea4454213b', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.342431', 'core.customers', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'Ann', 'tok_c54de0b9cbd26102076899d99a1e38f7', 100.00, NULL),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\xd7cb2b0a973c1e115f71ab80a4c398161692322f', 3, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.342431', 'core.customers', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1, 'Bo', 'tok_96fa1683fc6692564ae18cb538163845', 50.00, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\xa2f54613a34b14bfcbfdfde13ced4987107b258f', 4, false, '2024-01-03 00:00:00', '2026-12-26 20:40:59.549686', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 4, 'Ann', 'tok_c54de0b9cbd26102076899d99a1e38f7', 120.00, NULL),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', '\xf8f12852004c58e94c665b42072b76d3f3d2cc8d', 5, false, '2024-01-01 00:00:00', '2026-12-26 20:40:59.549686', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2, 'Cy', 'tok_ac8fe5770b940412c139de3ace3eb802', 300.00, NULL),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\x93f0e9a3871ac72759b78e76348d39a3bbf73f88', 6, false, '2024-01-04 00:00:00', '2026-12-26 20:40:59.549686', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 5, 'Wrong', 'tok_96fa1683fc6692564ae18cb538163845', 0.00, NULL),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\xd7cb2b0a973c1e115f71ab80a4c398161692322f', 7, false, '2024-01-04 00:00:00', '2026-12-26 20:41:00.010152', 'core.customers', 'default', 'run_20261226T204059_695310fe', 'N/A', 'loader', NULL, 'Bo', 'tok_96fa1683fc6692564ae18cb538163845', 50.00, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x0f7f9567d3e869ca8fd9e42553ad47be41fe1e90', 9, false, '2024-01-06 00:00:00', '2026-12-26 20:41:00.292679', 'core.customers', 'default', 'run_20261226T204100_bb7497fa', 'N/A', 'loader', 7, 'Ann', 'tok_c54de0b9cbd26102076899d99a1e38f7', 120.00, 'Bergen'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\xb928a01fd32ae5e6a10f5c5ae810bd0577149532', 13, false, '2024-01-07 00:00:00', '2026-12-26 20:41:00.292679', 'core.customers', 'default', 'run_20261226T204100_bb7497fa', 'N/A', 'loader', 8, 'Bob', 'tok_96fa1683fc6692564ae18cb538163845', NULL, 'Turku');
INSERT INTO vault.sat_seen VALUES
	('\x0000000000000000000000000000000000000000', 'GHOST', '\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'sat_profile', '\x0000000000000000000000000000000000000000', '\xadff592897556c3dfd9f1bc5856a72ea4454213b', 1, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.347684', 'core.customers', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'sat_profile', '\x0000000000000000000000000000000000000000', '\xd7cb2b0a973c1e115f71ab80a4c398161692322f', 2, false, '2024-01-01 00:00:00', '2026-12-26 20:40:58.347684', 'core.customers', 'default', 'run_20261226T204058_9185f332', 'N/A', 'loader', 1),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'sat_profile', '\x0000000000000000000000000000000000000000', '\xa2f54613a34b14bfcbfdfde13ced4987107b258f', 3, false, '2024-01-03 00:00:00', '2026-12-26 20:40:59.571085', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 4),
	('\xb4739bd224e07a99eb1a8a80a1484c23a2548d77', 'sat_profile', '\x0000000000000000000000000000000000000000', '\xf8f12852004c58e94c665b42072b76d3f3d2cc8d', 4, false, '2024-01-01 00:00:00', '2026-12-26 20:40:59.571085', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 2),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'sat_profile', '\x0000000000000000000000000000000000000000', '\x93f0e9a3871ac72759b78e76348d39a3bbf73f88', 5, false, '2024-01-04 00:00:00', '2026-12-26 20:40:59.571085', 'core.customers', 'default', 'run_20261226T204059_222d0064', 'N/A', 'loader', 5),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'sat_profile', '\x0000000000000000000000000000000000000000', '\xd7cb2b0a973c1e115f71ab80a4c398161692322f', 6, false, '2024-01-04 00:00:00', '2026-12-26 20:41:00.024638', 'core.customers', 'default', 'run_20261226T204059_695310fe', 'N/A', 'loader', NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'sat_profile', '\x0000000000000000000000000000000000000000', '\x0f7f9567d3e869ca8fd9e42553ad47be41fe1e90', 7, false, '2024-01-06 00:00:00', '2026-12-26 20:41:00.301506', 'core.customers', 'default', 'run_20261226T204100_bb7497fa', 'N/A', 'loader', 7),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'sat_profile', '\x0000000000000000000000000000000000000000', '\xb928a01fd32ae5e6a10f5c5ae810bd0577149532', 8, false, '2024-01-07 00:00:00', '2026-12-26 20:41:00.301506', 'core.customers', 'default', 'run_20261226T204100_bb7497fa', 'N/A', 'loader', 8);
CREATE INDEX ix_alerts_source ON dvflow.alerts USING btree (source);
CREATE INDEX ix_arrivals_source_arrival_id ON dvflow.arrivals USING btree (source, arrival_id);
CREATE INDEX ix_consumed_unit_id_delivery_id ON dvflow.consumed USING btree (unit_id, delivery_id);
CREATE INDEX ix_deliveries_source_delivery_id ON dvflow.deliveries USING btree (source, delivery_id);
CREATE INDEX ix_deployments_source_revision ON dvflow.deployments USING btree (source, revision);
CREATE INDEX ix_loads_target_unit_id ON dvflow.loads USING btree (target, unit_id);
CREATE INDEX ix_settlements_source_reject_id ON dvflow.settlements USING btree (source, reject_id);
CREATE INDEX ix_snapshots_source_applied_timestamp ON dvflow.snapshots USING btree (source, applied_timestamp);
CREATE INDEX ix_rej_accounts_dv_delivery_id ON errors.rej_accounts USING btree (dv_delivery_id);
CREATE INDEX ix_rej_branches_dv_delivery_id ON errors.rej_branches USING btree (dv_delivery_id);
CREATE INDEX ix_rej_customers_dv_delivery_id ON errors.rej_customers USING btree (dv_delivery_id);
CREATE INDEX ix_rej_events_dv_delivery_id ON errors.rej_events USING btree (dv_delivery_id);
CREATE INDEX ix_rej_payments_dv_delivery_id ON errors.rej_payments USING btree (dv_delivery_id);
CREATE INDEX ix_accounts_dv_delivery_id_dv_is_trapped ON landing.accounts USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_branches_dv_delivery_id_dv_is_trapped ON landing.branches USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_customers_dv_delivery_id_dv_is_trapped ON landing.customers USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_events_dv_delivery_id_dv_is_trapped ON landing.events USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_payments_dv_delivery_id_dv_is_trapped ON landing.payments USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_h_branch_dv_hashkey_hub_branch ON legacy.h_branch USING btree (dv_hashkey_hub_branch);
CREATE INDEX ix_l_signing_dv_hashkey_lnk_signing ON legacy.l_signing USING btree (dv_hashkey_lnk_signing);
CREATE INDEX ix_s_terms_dv_hashkey_hub_account ON legacy.s_terms USING btree (dv_hashkey_hub_account);
CREATE INDEX ix_s_terms_dv_sid ON legacy.s_terms USING btree (dv_sid);
CREATE INDEX ix_brg_owners_dv_hashkey_hub_account ON marts.brg_owners USING btree (dv_hashkey_hub_account);
CREATE INDEX ix_dt_customer_stream_view_page_dv_hashkey_hub_customer ON marts.dt_customer_stream_view_page USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_dt_customer_stream_visits_dv_hashkey_hub_customer ON marts.dt_customer_stream_visits USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_pit_customer_dv_hashkey_hub_customer ON marts.pit_customer USING btree (dv_hashkey_hub_customer);
CREATE INDEX payments_dup_hist__id_idx ON raw.payments_dup_hist USING btree (_id);
CREATE INDEX payments_dup_live__id_idx ON raw.payments_dup_live USING btree (_id);
CREATE INDEX payments_seen__id_idx ON raw.payments_seen USING btree (_id);
CREATE INDEX ix_psa_accounts_dv_hashkey ON staging.psa_accounts USING btree (dv_hashkey);
CREATE INDEX ix_hub_account_dv_hashkey_hub_account ON vault.hub_account USING btree (dv_hashkey_hub_account);
CREATE INDEX ix_hub_customer_dv_hashkey_hub_customer ON vault.hub_customer USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_lnk_ownership_dv_hashkey_hub_account ON vault.lnk_ownership USING btree (dv_hashkey_hub_account);
CREATE INDEX ix_lnk_ownership_dv_hashkey_lnk_ownership ON vault.lnk_ownership USING btree (dv_hashkey_lnk_ownership);
CREATE INDEX ix_sat_bv_nh_customer_stream_dv_hashkey_hub_customer ON vault.sat_bv_nh_customer_stream USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_bv_nh_customer_stream_dv_sid ON vault.sat_bv_nh_customer_stream USING btree (dv_sid);
CREATE INDEX ix_sat_bv_rating_dv_hashkey_hub_customer ON vault.sat_bv_rating USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_bv_rating_dv_sid ON vault.sat_bv_rating USING btree (dv_sid);
CREATE INDEX ix_sat_nh_rv_customer_app_dv_hashkey_hub_customer ON vault.sat_nh_rv_customer_app USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_nh_rv_customer_app_dv_sid ON vault.sat_nh_rv_customer_app USING btree (dv_sid);
CREATE INDEX ix_sat_open_dv_hashkey_hub_account ON vault.sat_open USING btree (dv_hashkey_hub_account);
CREATE INDEX ix_sat_open_dv_sid ON vault.sat_open USING btree (dv_sid);
CREATE INDEX ix_sat_owner_dv_hashkey_lnk_ownership ON vault.sat_owner USING btree (dv_hashkey_lnk_ownership);
CREATE INDEX ix_sat_owner_dv_sid ON vault.sat_owner USING btree (dv_sid);
CREATE INDEX ix_sat_paid_dv_hashkey_hub_account ON vault.sat_paid USING btree (dv_hashkey_hub_account);
CREATE INDEX ix_sat_paid_dv_sid ON vault.sat_paid USING btree (dv_sid);
CREATE INDEX ix_sat_phones_dv_hashkey_hub_branch ON vault.sat_phones USING btree (dv_hashkey_hub_branch);
CREATE INDEX ix_sat_phones_dv_sid ON vault.sat_phones USING btree (dv_sid);
CREATE INDEX ix_sat_profile_dv_hashkey_hub_customer ON vault.sat_profile USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_profile_dv_sid ON vault.sat_profile USING btree (dv_sid);
CREATE INDEX ix_sat_seen_dv_hashkey_hub_customer ON vault.sat_seen USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_seen_dv_sid ON vault.sat_seen USING btree (dv_sid);
