# Awkward conversations with the example bots, for conversations.py. A language model wrote them and
# their endings, from the bots' files and before any was run. They are not real customers' words.
#
#   user      what the user sends, whatever the bot answers
#   ends      texts that the last turn's replies must hold
#   along     texts that some reply must hold
#   never     texts that no reply may hold
#   slots     values at the end
#   then      idle (the default: nothing is under way), waiting, or paused (for a person)
#
# <+1> is tomorrow's date, and <+2> the day after.

init:
  - name: a number in words
    user: ["I'd like to get a table", three, Okafor]
    ends: ["Thank you, Okafor. That is a table for 3."]
  - name: values in sentences
    user: ["hi, could we reserve for tonight?", "there will be five of us", "put it under Lindqvist please"]
    ends: ["Thank you, Lindqvist. That is a table for 5."]
  - name: everything at once
    user: ["Book a table for 4 under the name Moreau"]
    ends: ["Thank you, Moreau. That is a table for 4."]
  - name: two answers to one question
    user: [book a table, "2 people, name is Priya"]
    ends: ["Thank you, Priya. That is a table for 2."]
  - name: a correction at a free-text question
    user: [book a table, "4", "actually make it six", Tom]
    ends: ["Thank you, Tom. That is a table for 6."]
  - name: go back
    user: [I need a reservation, "2", go back, "8", Haddad]
    ends: ["Thank you, Haddad. That is a table for 8."]
  - name: cancel at a free-text question
    user: [book a table, "2", "oh never mind, forget it"]
    never: [That is a table]
  - name: a side question at a free-text question
    user: [book a table, "3", "wait, what time do you close?", Ines]
    along: [noon to 10 pm]
    ends: ["Thank you, Ines. That is a table for 3."]
  - name: a second booking
    user: [book a table, "2", Ann, "and another table please", "6", Ben]
    ends: ["Thank you, Ben. That is a table for 6."]
  - name: typos
    user: ["can i bok a tabel", "4 ppl", Sam]
    ends: ["Thank you, Sam. That is a table for 4."]
  - name: too many, then fewer
    user: [reserve a table, twenty, "ok then just 12", Novak]
    along: [from 1 to 12]
    ends: ["Thank you, Novak. That is a table for 12."]
  - name: a human, where there is none
    user: [book a table, "2", can I speak to a real person, Lee]
    ends: ["Thank you, Lee. That is a table for 2."]
  - name: a name like a command
    user: [book a table, "2", Anna Back]
    ends: ["Thank you, Anna Back. That is a table for 2."]
  - name: out of scope
    user: ["what's the weather like in Lisbon?"]
    never: [how many guests, noon to 10 pm]

hybrid:
  - name: a choice in a sentence
    user: [my chain keeps slipping and I need it fixed, "sure, it's kim@example.org", Friday works for me]
    ends: [Bring it in on Friday. We will write to kim@example.org]
  - name: everything at once
    user: ["Book a repair for Wednesday, my email is jo@example.com"]
    ends: [Bring it in on Wednesday. We will write to jo@example.com]
  - name: never mind
    user: [book a repair, a@example.org, "never mind, cancel"]
    never: [Bring it in, The workshop is open]
  - name: go back
    user: [book a repair, old@example.org, go back, new@example.org, monday]
    ends: [Bring it in on Monday. We will write to new@example.org]
  - name: a corrected address
    user: [I have a puncture, bob@exmaple.org, "oops, I meant bob@example.org", Wednesday]
    ends: [Bring it in on Wednesday. We will write to bob@example.org]
  - name: a question to the documents
    user: [book a repair, "how long is the warranty on frames?", c@example.org, Friday]
    along: [ten years]
    ends: [Bring it in on Friday. We will write to c@example.org]
  - name: a closed day
    user: [can you repair my bike, d@example.org, "Tuesday?", "fine, wednesday then"]
    ends: [Bring it in on Wednesday]
  - name: one day and not another
    user: [book a repair, e@example.org, "I can't do Monday, so Friday"]
    ends: [Bring it in on Friday]
  - name: a misspelt choice
    user: [book a repiar, f@example.org, wendesday]
    ends: [Bring it in on Wednesday]
  - name: a second repair
    user: [book a repair, g@example.org, Monday, "I also need my wife's bike repaired", h@example.org, Friday]
    ends: [Bring it in on Friday. We will write to h@example.org]
  - name: money, words and yes please
    user: ["how much would you give me for my bike?", $800, three, yes please]
    ends: [Agreed]
    slots: {offer: 246}
  - name: a correction in a workflow
    user: [I want to sell my bike, "about 500 euros", "sorry, it was 600", "2 years", "no thanks"]
    along: [We can offer 230]
    ends: [No problem]
  - name: cancel in a workflow
    user: [sell my bike, "900", "forget it"]
    never: [We can offer]
  - name: a workflow inside a repair
    user: [book a repair, i@example.org, "actually, what would you pay for my old bike?", "1000", "1", Decline, Monday]
    along: [We can offer 480]
    ends: [Bring it in on Monday. We will write to i@example.org]
  - name: a repair inside a workflow
    user: [I want to sell my bike, "1000", "first I need to book a repair", j@example.org, Friday, "1", accept]
    along: [Bring it in on Friday]
    ends: [Agreed]
    slots: {offer: 480}
  - name: a question inside a workflow
    user: [trade in my bike, "when is the shop open?", "500", "0", "ok, deal"]
    along: [9 am]
    ends: [Agreed]
    slots: {offer: 300}

helpdesk:
  - name: cancel inside free text
    user: [open a ticket, ann@example.org, "I can't cancel a print job, it stays in the queue", normal]
    ends: [with normal priority. We will write to ann@example.org]
  - name: go back inside free text
    user: [I need to raise a ticket, bo@example.org, "My browser won't go back to the previous page", low]
    ends: [with low priority]
  - name: a human inside free text
    user: [open a ticket, cy@example.org, "The Human Resources portal shows an error 500", high]
    ends: [with high priority]
  - name: a problem like a known question
    user: [open a ticket, di@example.org, "The VPN drops every ten minutes", "it's urgent"]
    ends: [with high priority]
  - name: a request for a human
    user: [open a ticket, ed@example.org, get me a human]
    ends: [passing you on]
    then: paused
  - name: an angry request for a human
    user: [open a ticket, "this is useless, I want to talk to an actual person"]
    ends: [passing you on]
    then: paused
  - name: a side question
    user: [create a ticket, "what are your opening hours?", fay@example.org, My screen flickers, not urgent]
    along: [8 am to 6 pm]
    ends: [with low priority. We will write to fay@example.org]
  - name: the problem comes first
    user: [my laptop won't turn on, gus@example.org, "high, please"]
    ends: [with high priority. We will write to gus@example.org]
  - name: change an answer by its name
    user: [open a ticket, hal@example.org, The mouse is dead, "I need to change my email", hal@example.com, medium]
    ends: [with normal priority. We will write to hal@example.com]
  - name: a second ticket
    user: [open a ticket, ivy@example.org, No sound, low, open another ticket, The dock does not charge, high]
    ends: [with high priority. We will write to ivy@example.org]
  - name: a bad address, then stop
    user: [open a ticket, "jon at example", "stop, I don't need a ticket any more"]
    never: [is open]

docs-qa:
  - name: words and yes please
    user: [I want to book time off, tomorrow, three, yes please]
    ends: ["Noted, 3 day(s) from <+1>"]
  - name: everything at once
    user: [I need 5 days off starting tomorrow, "yep, that's right"]
    ends: ["Noted, 5 day(s) from <+1>"]
  - name: a correction at the confirmation
    user: [request leave, tomorrow, "2", "no, make it four days", "yes"]
    ends: ["Noted, 4 day(s) from <+1>"]
  - name: a corrected date
    user: [book leave, tomorrow, "sorry, the day after tomorrow", "2 days", go ahead]
    ends: ["Noted, 2 day(s) from <+2>"]
  - name: a refusal
    user: [I'd like a holiday, March 8th, ten, "hmm no, don't book it"]
    never: [Noted]
  - name: a question to the handbook
    user: [I want to take some vacation, tomorrow, "can I carry days over?", "5", sure]
    along: [five]
    ends: ["Noted, 5 day(s) from <+1>"]
  - name: a question that is no request
    user: ["How many days of vacation do I get?"]
    ends: ["28"]
    never: [first day off]
  - name: a second booking
    user: [book leave, tomorrow, "1", "yes", book some more leave, March 8th, "2", "yes"]
    ends: ["Noted, 2 day(s) from", -03-08]
  - name: back twice
    user: [book leave, tomorrow, "3", go back, go back, the day after tomorrow, "7", ok]
    ends: ["Noted, 7 day(s) from <+2>"]

restaurant-zh:
  - name: 数字用汉字
    user: [我想订个位子, 明天, 三位, 大厅, 王芳, 对的]
    ends: [已为您订好：<+1>，3 位，大厅]
  - name: 一句话说完
    user: [帮我订明天四个人的包间, 李明, 是的没错]
    ends: [已为您订好：<+1>，4 位，包间]
  - name: 一次答两项
    user: [订位, 后天，两个人, 大厅就行, 张伟, 好的]
    ends: [已为您订好：<+2>，2 位，大厅]
  - name: 答案在句子里
    user: [你好，想过来吃个饭，能订桌吗, 就明天吧, 我们一共六个人, 要个包厢吧, 我姓陈, 嗯，可以]
    ends: [已为您订好：<+1>，6 位，包间]
  - name: 名字在句子里
    user: [我要订座, 明天, "2", 大厅, 我叫刘洋]
    ends: [刘洋，<+1>，2 位，大厅，对吗]
    never: [我叫]
    then: waiting
  - name: 确认时改人数
    user: [我想订位, 明天, 4位, 大厅, 赵敏, 不对，是五个人, 对]
    ends: [已为您订好：<+1>，5 位，大厅]
  - name: 中途改日期
    user: [我想订位, 明天, 两位, 等等，改成后天, 包间, 孙丽, 没问题]
    ends: [已为您订好：<+2>，2 位，包间]
  - name: 问名字时改座位
    user: [订一张桌子, 明天, 3个人, 大厅, 还是换成包间吧, 周杰, 确认]
    along: [周杰，<+1>]
    ends: [已为您订好：<+1>，3 位，包间]
  - name: 上一步
    user: [我想订位, 明天, "4", 返回上一步, 八位, 包间, 吴军, 是]
    ends: [已为您订好：<+1>，8 位，包间]
  - name: 算了
    user: [我想订位, 明天, 算了，不订了]
    never: [已为您订好, 手机号]
  - name: 取消是指眼下这一单
    user: [我要订座, 明天, 2位, 大厅, 取消]
    never: [对吗, 手机号]
  - name: 取消已有的预订
    user: [我想取消昨天订的位子, 手机号是13812345678]
    ends: [已取消 13812345678 的预订]
  - name: 手机号少一位
    user: [我们来不了了，帮我退掉, "1381234567", 哦少了一位，13812345670]
    ends: [已取消 13812345670 的预订]
  - name: 转人工
    user: [我想订位, 明天, 给我转人工]
    ends: [转接人工]
    then: paused
  - name: 问名字时要真人
    user: [我想订位, 明天, 2位, 大厅, 我要跟真人客服说话]
    ends: [转接人工]
    then: paused
  - name: 人太多
    user: [公司聚餐想订个位, 后天, 大概二十个人]
    ends: [由同事为您安排]
    then: paused
  - name: 中途问营业时间
    user: [我想订位, 明天, 对了你们晚上几点关门？, 四位, 大厅, 郑爽, 对]
    along: ["22:00"]
    ends: [已为您订好：<+1>，4 位，大厅]
  - name: 问名字时问营业时间
    user: [我想订位, 明天, 四位, 大厅, 你们周末开门吗, 冯刚, 对]
    along: ["22:00", 冯刚，<+1>]
    ends: [已为您订好：<+1>，4 位，大厅]
  - name: 再订一桌
    user: [我想订位, 明天, 2位, 大厅, 何静, 对, 再帮我订一桌, 后天, 十位, 包房, 何静, 对]
    ends: [已为您订好：<+2>，10 位，包间]
  - name: 错别字
    user: [我想定个位置, 明天, 俩人, 大厅, 高原, 好]
    ends: [已为您订好：<+1>，2 位，大厅]
  - name: 不要这个要那个
    user: [我想订位, 3月8号, 5位, 不要大厅，要包间, 林峰, 对的，谢谢]
    ends: [已为您订好, -03-08，5 位，包间]
  - name: 确认时拒绝
    user: [我想订位, 明天, 2位, 大厅, 马超, 不用了]
    never: [已为您订好]
  - name: 大人加小孩
    user: [还有位子吗, 明天晚上, 两个大人一个小孩, 大厅, 宋佳, 对]
    ends: [已为您订好：<+1>，3 位，大厅]
  - name: 订位时先退旧的
    user: [我想订位, 明天, 先帮我把之前的预订取消掉, "13900001111", 3位, 大厅, 唐宁, 对]
    along: [已取消 13900001111]
    ends: [已为您订好：<+1>，3 位，大厅]
  - name: 无关的话
    user: [今天股市怎么样]
    never: [哪天来, 手机号, "22:00"]
