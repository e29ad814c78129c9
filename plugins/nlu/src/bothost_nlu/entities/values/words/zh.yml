# Each traditional character, followed by the simplified one that stands for it here.
letters: 個个 兩两 萬万 億亿 負负 貳贰 參叁 陸陆 點点 鐘钟 時时 週周 禮礼 號号 後后 這这 現现 來来 過过 從从
  塊块 錢钱 圓圆 幣币 歐欧 鎊镑 晝昼 聽听 尋寻 噚寻 當当 內内 間间 節节 聖圣 誕诞 國国 慶庆 勞劳 動动 兒儿 婦妇
  師师 樓楼 線线 樣样 會会 剛刚 嚟来 裡里 頭头 對对 雙双 幾几 約约 於于 臺台 誒诶
words:
  # Numbers
  numeral 0: 零|〇
  numeral 1: 一|壹
  numeral 2: 二|两|贰
  numeral 3: 三|叁
  numeral 4: 四|肆
  numeral 5: 五|伍
  numeral 6: 六|陆
  numeral 7: 七|柒
  numeral 8: 八|捌
  numeral 9: 九|玖
  numeral 10: 十|拾
  numeral 100: 百|佰
  numeral 1000: 千|仟
  numeral 10000: 万
  numeral 100000000: 亿
  scale 100: 百
  scale 1000: 千
  scale 10000: 万
  scale 1000000: 百万
  scale 10000000: 千万
  scale 100000000: 亿
  suffix 10000: w
  scale 12: 打
  numeral 2 10: 廿
  numeral 3 10: 卅
  numeral 4 10: 卌
  number 0.5: 一半|半个
  half 0.5: 半
  and_half: 半
  piece: 个
  and: 又|零
  or: 或
  zero: 零
  point: 点
  minus: 负
  parts_of: 分之|份(之|)
  nth: 第
  count 3: 几
  digit 0: 零
  digit 1: 一|幺
  digit 2: 二
  digit 3: 三
  digit 4: 四
  digit 5: 五
  digit 6: 六
  digit 7: 七
  digit 8: 八
  digit 9: 九
  # Money
  currency CNY: 元|圆|块(钱|)|元人民币
  before_tenths CNY: 元|块
  currency HKD: 蚊|港(币|元)
  before_tenths HKD: 蚊
  currency USD: 美金
  sign CNY: 人民币|¥
  sign HKD: 港币
  currency cent: 分(钱|)|仙
  dime: 毛(钱|)|角|毫(子|)
  # Durations
  unit year: 年
  unit quarter: 季度
  unit month: 月
  unit week: 周|星期|礼拜
  unit day: 天|日
  unit hour: 小时|钟(头|)
  unit minute: 分(钟|)
  unit second: 秒(钟|)
  length minute 15: 刻(钟|)
  length minute 5: 个字
  fixed_length minute 90: 个半(钟|小时)
  # Dates
  of: 的
  weekday 0: (周|礼拜)一|(周|星期)1
  weekday 1: (周|礼拜)二|(周|星期)2
  weekday 2: (周|礼拜)三|(周|星期)3
  weekday 3: (周|礼拜)四|(周|星期)4
  weekday 4: (周|礼拜)五|(周|星期)5
  weekday 5: (周|礼拜)六|(周|星期)6
  weekday 6: (周|星期|礼拜)(日|天)
  month_mark: 月(份|)
  day_mark: 号
  day_sign: 日
  year_mark: 年
  relative second 0: 现在|此时|此刻|当前|宜家|而家|依家
  relative day 0: 今(天|日)
  relative day 1: 明(天|日|儿)|听日
  relative day 2: 后(天|日)
  relative day 3: 大后(天|日)
  relative day -1: 昨(天|日)|寻日|琴日
  relative day -2: 前(天|日)
  relative day -3: 大前(天|日)
  relative year 1: 明年
  relative year 2: 后年
  relative year -1: 去年|旧年
  relative year -2: 前年
  week_shift 0: 这(一|)|本|今|呢
  week_shift 1: 下(一|)
  week_shift 2: 下下
  week_shift -1: 上(一|)
  week_shift -2: 上上
  count_shift 1: 后|未来|接下来(的|)|之后
  count_shift -1: 前|过去(的|)|之前
  final: 最后(一|)
  weekend: 周末
  edge_after start: 初|上旬
  edge_after middle: 中旬
  edge_after end: 底|末|下旬
  edge_after first_half: 上半(年|月)
  edge_after second_half: 下半(年|月)
  holiday 1 1: 元旦(节|)
  holiday 2 14: 情人节
  holiday 3 8: 妇女节
  holiday 5 1: 劳动节
  holiday 6 1: 儿童节
  holiday 10 1: 国庆(节|)
  holiday 12 24: 平安夜
  holiday 12 25: 圣诞(节|)
  holiday 11 11: 双十一|双11
  holiday 4 1: 愚人节
  holiday 9 10: 教师节
  holiday 10 31: 万圣节
  later: (以|之|)后
  ago: (以|之|)前
  # Times of day
  oclock: 点(钟|整|正|)|时
  minute_mark: 分
  meridiem 0: am
  short_meridiem 0: a
  short_meridiem 12: p
  less: 差
  after_hour 30: (搭|踏|)半
  fives: 搭|踏
  day_part 0 6: 凌晨
  day_part 4 12: 上午|早上|早晨|朝早|清晨|上昼
  day_part 12 14: 中午
  day_part 12 19: 下午|晏昼|下昼
  day_part 17 20: 傍晚
  night 18 24: 晚(上|)|夜晚|夜里|晚间|半夜
  dated_part 0 4 12: 今早|今朝
  dated_part 1 4 12: 明早|听朝
  dated_part 0 18 24: 今晚|今夜
  dated_part 1 18 24: 明晚|听晚
  dated_part -1 18 24: 昨晚|昨夜|琴晚|寻晚
  zone Asia/Shanghai: 北京时间
  # Ranges
  from: 从
  noon 24: 午夜
  noon 12: 正午
  or_more: 多|几
  word: 前(往|台|面)|后(台|面|悔)|年代|近(年|日)|大年初
  place 1000: 千|k
  place 10000: 万|w
  place 100: 百
  place 100000000: 亿
  to: 到|至
  after_mark: (以|之|)后
  before_mark: (以|之|)前
  inside_mark: (以|之|)内
  inside_past: 最近|近
  unread_before: 每(个|)|农历|阴历|春节|除夕|(中秋|端午|清明|元宵|重阳)(节|)|七夕|正月|腊月
  counted: 线|楼|店|房|门|桌|床|码|电池|折|建议|要求|意见|原因|窗口|柜台|车厢|口|厅|位
  from_now: 从现在(开始|起)
  same_time: (的|)这(个|)时候
  usual_hours 17 22: 晚(饭|餐)
  usual_hours 4 10: 早(饭|餐)|叫醒|起床
  past_cue: 花了|买了|付了|扣了|转了
  future_cue: 会|要|送|票|酒店|预(订|约)
  before_hour -15: 差一刻(钟|)
  weekday_holiday 5 6 2: 母亲节
  weekday_holiday 6 6 3: 父亲节
  present_edge first_half year: 上半年
  present_edge second_half year: 下半年
  unread_after: (春|夏|秋|冬)(天|季)|春节|除夕|(中秋|端午|清明)(节|)
  statement: 账单|流水
  vague: 当前|一|上|下|陆|伍|拾|打|点|百|千|万
  idiom: 一点(点|儿|)|一(下|起|些|样|定|直|般|共|切|会|旦)|十分|万一|千万|(早上|晚上|下午|上午|中午)好|
    统一|唯一|同一|三星|百度|一块(儿|去|来|吃|走|玩)
