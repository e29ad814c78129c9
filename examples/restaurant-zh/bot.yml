# A restaurant's bot in Chinese. It needs no model. Try:
#   我想订明天四个人的位子
#   你们几点关门？
language: zh

flows:
  book_table:
    name: 预订座位
    description: 预订餐厅的座位
    examples: [我想订位, 订个位子, 帮我订一张桌子, 还有空位吗, 我要订座, 预定, 想预约来吃饭, 订个包间]
    steps:
      - collect: day
        ask: 请问哪天来？
        type: date
        message: 请告诉我日期，例如“明天”或“周五”。
      - collect: guests
        description: 人数
        ask: 请问几位？
        type: integer
        min: 1
      - if: slots.guests > 12
        then:
          - handoff: 超过 12 位的聚餐由同事为您安排，请稍候。
      - collect: seat
        description: 座位
        ask: 坐大厅还是包间？
        choices: [大厅, 包间]
        synonyms: {大厅: 大厅, 包间: 包间, 包厢: 包间, 包房: 包间}
      - collect: name
        description: 姓名
        ask: 请问您怎么称呼？
      - collect: sure
        ask: "{name}，{day}，{guests} 位，{seat}，对吗？"
        type: boolean
        ask_before_filling: true
      - if: slots.sure
        then:
          - say: 已为您订好：{day}，{guests} 位，{seat}。
        else:
          - say: 好的，没有为您预订。

  cancel_booking:
    name: 取消预订
    description: 取消已有的预订
    examples: [我要退订, 取消之前订的位子, 预订不要了, 我们去不了了]
    steps:
      - collect: phone
        description: 手机号
        ask: 请问预订时留的手机号是多少？
        pattern: '1\d{10}'
        message: 请输入 11 位手机号。
      - say: 已取消 {phone} 的预订。

  opening_hours:
    name: 营业时间
    description: 告知营业时间
    examples: [你们几点开门, 几点关门, 周末营业吗, 开到几点, 什么时候打烊]
    steps:
      - say: 我们每天 11:00 到 22:00 营业。

  greet:
    name: 问候
    description: 打招呼
    examples: [你好, 您好, 在吗, 你能做什么]
    steps:
      - say: 您好！我可以帮您订位、取消预订，或告诉您营业时间。

  goodbye:
    name: 道别
    description: 道别
    examples: [谢谢, 再见, 没有了, 不用了谢谢]
    steps:
      - say: 感谢光临，再见！

responses:
  utter_handoff:
    - text: 正在为您转接人工客服。
      handoff: true
